#include "fetchers/formats/readers/page/html_rows.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/readers/page/footer.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {
namespace {

// A heading or a tall cell is copied into every row below it.
constexpr size_t longest_shared_text = 300;

// From words ("Failed (timeout)", "✔ Passed"), else from a sign, else from a class or a picture's name. If none of
// them is a status, it is the text.
std::string status_shown(const std::string& cell, const CellMarkup& markup) {
  static const Pattern expected_failure(R"((?i)^\W*(x-?(fail|pass)|expected fail|known (fail|issue)))");
  static const Pattern words(R"(^[^[:alnum:]]*([[:alpha:]][[:alpha:] _-]*))");
  static const Pattern tick(R"(^[✓✔✅☑🟢]\W*$)");
  static const Pattern cross(R"(^[✗✘✕✖×❌🔴]\W*$)");
  static const Pattern look(
      R"((?i)(?:^|[^a-z])(pass(?:ed)?|success|fail(?:ed|ure)?|error|skip(?:ped)?|flaky)s?(?:$|[^a-z]))");
  const std::string text = plain_cell(cell);
  if (expected_failure.found_in(text) || tick.found_in(text)) {
    return "passed";
  }
  if (cross.found_in(text)) {
    return "failed";
  }
  const std::optional<std::string> phrase = words.capture(text);
  if (!phrase) {
    return look.capture(markup.looks).value_or(text);
  }
  const std::string first_word = phrase->substr(0, phrase->find(' '));
  return parse_status(*phrase) ? *phrase : parse_status(first_word) ? first_word : text;
}

// Surefire's tables of tests have no header. A row is an icon, a name with the anchor "TC_class.method", and a time.
std::optional<ResultRow> surefire_row(const HtmlLine& line, const std::string& heading) {
  static const Pattern toggle(R"([-+ ]*\[ Detail \]$)");
  constexpr std::string_view mark = "TC_";
  if (line.cells.size() != 3 || !line.markup[1].anchor.starts_with(mark)) {
    return std::nullopt;
  }
  const std::string_view id = std::string_view(line.markup[1].anchor).substr(mark.size());
  const size_t class_at = id.find(fmt::format(".{}.", heading));
  return ResultRow{
      .name = toggle.replace_all(line.cells[1], ""),
      .status = contains(line.markup[0].looks, "icon_warning") ? "skipped" : status_shown("", line.markup[0]),
      .time = line.cells[2],
      .group = class_at == std::string_view::npos ? heading : fmt::format("{}.{}", id.substr(0, class_at), heading)};
}

}  // namespace

void HtmlRows::add_line(const HtmlLine& line) {
  if (line.kind == HtmlLine::Kind::row) {
    add_table_row(line);
    return;
  }
  const std::string text = join(line.cells, " ");
  if (line.kind == HtmlLine::Kind::subheading) {
    heading_ = shorten(text, longest_shared_text);
  } else if (line.kind == HtmlLine::Kind::heading && first_heading_.empty()) {
    first_heading_ = text;
  } else if (const std::optional<ShownRows> shown = footer_in(text)) {
    shown_ = shown;
  } else if (std::string& kept = texts_[heading_]; kept.size() < kept_message_bytes) {
    kept.append(text).append("\n");
  }
}

std::string HtmlRows::text_under(const std::string& heading) const {
  const auto found = texts_.find(heading);
  return found == texts_.end() ? "" : found->second;
}

// The row with a cell for each column: a wide cell is followed by empty ones, and a tall one is repeated below.
HtmlLine HtmlRows::spread(const HtmlLine& line) {
  HtmlLine full{.kind = line.kind, .table = line.table};
  const bool is_own_table = line.table == table_;
  const auto add_tall_cells = [&] {
    for (size_t at = full.cells.size(); is_own_table && at < spanning_.size() && spanning_[at].rows_left > 0; ++at) {
      --spanning_[at].rows_left;
      full.cells.push_back(spanning_[at].text);
    }
    full.markup.resize(full.cells.size());
  };
  for (size_t i = 0; i < line.cells.size(); ++i) {
    add_tall_cells();
    if (is_own_table && line.markup[i].rows > 1) {
      spanning_.resize(std::max(spanning_.size(), full.cells.size() + 1));
      spanning_[full.cells.size()] = {shorten(line.cells[i], longest_shared_text), line.markup[i].rows - 1};
    }
    full.cells.push_back(line.cells[i]);
    full.markup.push_back(line.markup[i]);
    full.cells.resize(full.cells.size() + line.markup[i].columns - 1);
  }
  add_tall_cells();
  return full;
}

void HtmlRows::add_table_row(const HtmlLine& line) {
  const HtmlLine full = spread(line);
  std::optional<ResultRow> row = surefire_row(line, heading_);
  // A header that stays in view while the rows scroll is often a table of its own.
  if (!row && columns_ && (line.table == table_ || (line.table == table_ + 1 && !table_has_rows_))) {
    row = read_row(full);
  }
  if (!row || !parse_status(row->status)) {
    if (std::optional<HtmlColumns> columns = HtmlColumns::from_header(full.cells)) {
      columns_ = columns;
      table_ = line.table;
      table_has_rows_ = false;
      spanning_.clear();
      return;
    }
  }
  if (!row) {
    add_note(line);
    return;
  }
  if (rows_.size() >= options_.limits.tests) {
    refuse_over(Limit::tests, options_.limits, options_.name);
  }
  table_ = line.table;
  table_has_rows_ = true;
  row->table = line.table;
  row->heading = heading_;
  row->digest = stable_hash(join(full.cells, "\n"));
  rows_.push_back(std::move(*row));
}

std::optional<ResultRow> HtmlRows::read_row(const HtmlLine& line) const {
  static const Pattern sum(R"((?i)^((grand |sub-?)?totals?|summary|overall):?$)");
  static const Pattern word(R"(^\PN*\pL)");
  const auto cell = [&](Meaning meaning) {
    const size_t place = columns_->place_of(meaning).value_or(line.cells.size());
    return place < line.cells.size() ? line.cells[place] : "";
  };
  const auto count = [&](Meaning meaning) { return parse_integer(replace_all(cell(meaning), ",", "")); };
  ResultRow row{.name = cell(Meaning::test),
                .time = plain_cell(cell(Meaning::time)),
                .time_unit = columns_->time_unit(),
                .variant = cell(Meaning::variant)};
  if (columns_->has_counts()) {
    const std::optional<int64_t> total = count(Meaning::total);
    const int64_t failures = std::max(count(Meaning::failures).value_or(0), count(Meaning::errors).value_or(0));
    row.kind = columns_->lists_packages() ? ResultRow::Kind::package_counts : ResultRow::Kind::counts;
    row.name = row.name.empty() ? cell(Meaning::group) : row.name;
    row.status = failures > 0 ? "failed" : count(Meaning::skips) == total ? "skipped" : "passed";
    return total && !row.name.empty() && !sum.found_in(row.name) ? std::optional(std::move(row)) : std::nullopt;
  }
  const size_t status = *columns_->place_of(Meaning::status);
  if (status >= line.cells.size() || row.name.empty()) {
    return std::nullopt;
  }
  row.status = status_shown(line.cells[status], line.markup[status]);
  row.group = cell(Meaning::group);
  row.message = shorten(cell(Meaning::message), kept_message_bytes);
  const bool fills_row = line.cells.size() == columns_->width() && word.found_in(row.status);
  const bool is_result = parse_status(row.status) || fills_row;
  return is_result && !sum.found_in(row.name) ? std::optional(std::move(row)) : std::nullopt;
}

// A row with only one text heads the rows below it, or explains the row above.
void HtmlRows::add_note(const HtmlLine& line) {
  const auto has_text = [](const std::string& cell) { return !cell.empty(); };
  if (line.table != table_ || std::ranges::count_if(line.cells, has_text) != 1) {
    return;
  }
  const std::string& text = *std::ranges::find_if(line.cells, has_text);
  if (line.cells.size() == 1 && line.markup.front().is_header) {
    heading_ = shorten(text, longest_shared_text);
  } else if (table_has_rows_ && rows_.back().message.empty()) {
    rows_.back().message = shorten(text, kept_message_bytes);
  }
}

}  // namespace regressbot::formats
