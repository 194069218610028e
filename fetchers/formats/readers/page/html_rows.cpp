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
  static const Pattern tick(R"(^[✓✔✅☑🟢])");
  static const Pattern cross(R"(^[✗✘✕✖×❌🔴])");
  static const Pattern look(
      R"((?i)(?:^|[^a-z])(pass(?:ed)?|success|fail(?:ed|ure)?|error|skip(?:ped)?|flaky)s?(?:$|[^a-z]))");
  static const Pattern tick_icon(R"((?i)(^|[^a-z])(check|checkmark|tick)($|[^a-z]))");
  static const Pattern cross_icon(R"((?i)(^|[^a-z])(times|xmark|cross|(bi|icon|octicon)-x)($|[^a-z]))");
  const std::string text = plain_cell(cell);
  std::string phrase = words.capture(text).value_or("");
  if (expected_failure.found_in(text)) {
    return "passed";
  }
  if (parse_status(phrase)) {
    return phrase;
  }
  if (tick.found_in(text) || cross.found_in(text)) {
    return tick.found_in(text) ? "passed" : "failed";
  }
  if (phrase.empty()) {
    const std::string& looks = markup.looks;
    return look.capture(looks).value_or(cross_icon.found_in(looks)  ? "failed"
                                        : tick_icon.found_in(looks) ? "passed"
                                                                    : text);
  }
  const std::string first_word = phrase.substr(0, phrase.find(' '));
  return parse_status(first_word) ? first_word : text;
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

// "00:01:02" is more likely how long a test took, and "14:03:22" when it ran.
bool is_time_of_day(const std::string& text) {
  static const Pattern clock(R"((?i)^(0?[1-9]|[12]\d):\d\d:\d\d|\d[ ,T]+\d\d?:\d\d|\d:\d\d.*([ap]\.?m|z|utc|gmt))");
  return clock.found_in(text);
}

// A wide cell more likely heads or explains other rows, and a hidden row may be a script's template.
bool may_have_unknown_status(const HtmlLine& line, const HtmlColumns& columns, const std::string& status) {
  static const Pattern word(R"(^\PN*\pL)");
  const auto is_wide = [](const CellMarkup& markup) { return markup.columns > 1; };
  return !line.is_hidden && line.cells.size() == columns.width() &&
         (word.found_in(status) || std::ranges::none_of(line.markup, is_wide));
}

std::optional<ResultRow> read_row(const HtmlLine& line, const HtmlColumns& columns) {
  static const Pattern sum(R"((?i)^((grand |sub-?)?totals?|summary|overall):?$)");
  const auto cell = [&](Meaning meaning) {
    const size_t place = columns.place_of(meaning).value_or(line.cells.size());
    return place < line.cells.size() ? line.cells[place] : "";
  };
  const auto count = [&](Meaning meaning) { return parse_integer(replace_all(cell(meaning), ",", "")); };
  const std::string time = plain_cell(cell(Meaning::time));
  ResultRow row{.name = cell(Meaning::test),
                .time = columns.may_be_time_of_day() && is_time_of_day(time) ? "" : time,
                .units_per_second = columns.units_per_second(),
                .variant = cell(Meaning::variant)};
  if (columns.has_counts()) {
    const std::optional<int64_t> total = count(Meaning::total);
    const int64_t failures = std::max(count(Meaning::failures).value_or(0), count(Meaning::errors).value_or(0));
    row.kind = columns.lists_packages() ? ResultRow::Kind::package_counts : ResultRow::Kind::counts;
    row.name = row.name.empty() ? cell(Meaning::group) : row.name;
    row.status = failures > 0 ? "failed" : count(Meaning::skips) == total ? "skipped" : "passed";
    return total && !row.name.empty() && !sum.found_in(row.name) ? std::optional(std::move(row)) : std::nullopt;
  }
  // "Tests" may head their names or their number.
  const std::optional<size_t> test = columns.place_of(Meaning::test);
  if (!test || (test == columns.place_of(Meaning::total) && count(Meaning::total))) {
    row.kind = ResultRow::Kind::counts;
    row.name = cell(Meaning::group);
  }
  const size_t status = *columns.place_of(Meaning::status);
  if (status >= line.cells.size() || row.name.empty()) {
    return std::nullopt;
  }
  row.status = status_shown(line.cells[status], line.markup[status]);
  row.group = cell(Meaning::group);
  row.message = shorten(cell(Meaning::message), kept_message_bytes);
  const bool has_status = parse_status(row.status).has_value();
  const bool is_sum = sum.found_in(row.name) && (!has_status || row.kind != ResultRow::Kind::test);
  const bool is_result = !is_sum && (has_status || may_have_unknown_status(line, columns, row.status));
  return is_result ? std::optional(std::move(row)) : std::nullopt;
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
HtmlLine HtmlRows::spread(const HtmlLine& line, std::vector<Spanning>& spanning) {
  HtmlLine full{.kind = line.kind, .is_hidden = line.is_hidden};
  const auto add_tall_cells = [&] {
    for (size_t at = full.cells.size(); at < spanning.size() && spanning[at].rows_left > 0; ++at) {
      --spanning[at].rows_left;
      full.cells.push_back(spanning[at].text);
    }
    full.markup.resize(full.cells.size());
  };
  for (size_t i = 0; i < line.cells.size(); ++i) {
    add_tall_cells();
    if (line.markup[i].rows > 1) {
      spanning.resize(std::max(spanning.size(), full.cells.size() + 1));
      spanning[full.cells.size()] = {shorten(line.cells[i], longest_shared_text), line.markup[i].rows - 1};
    }
    full.cells.push_back(line.cells[i]);
    full.markup.push_back(line.markup[i]);
    full.cells.resize(full.cells.size() + line.markup[i].columns - 1);
  }
  add_tall_cells();
  return full;
}

bool HtmlRows::holds_results(size_t table) const { return std::ranges::count(tables_, table, &Table::number) > 0; }

HtmlRows::Table& HtmlRows::start_table(const HtmlLine& line, HtmlColumns columns) {
  has_groups_ |= !columns.has_counts() && columns.place_of(Meaning::test) &&
                 (columns.place_of(Meaning::group) || columns.place_of(Meaning::variant));
  std::erase_if(tables_, [&](const Table& table) { return table.depth >= line.depth; });
  return tables_.emplace_back(Table{.number = line.table, .depth = line.depth, .columns = columns});
}

// Null if the row has no header. One that stays in view while the rows scroll is often a table of its own, before them
// or around them. But a table inside may also hold the details of the first row.
HtmlRows::Table* HtmlRows::table_of(const HtmlLine& line) {
  if (const auto own = std::ranges::find(tables_, line.table, &Table::number); own != tables_.end()) {
    return &*own;
  }
  if (tables_.empty() || tables_.back().number + 1 != line.table || tables_.back().last_row) {
    return nullptr;
  }
  const Table& header = tables_.back();
  const std::optional<ResultRow> row = read_row(line, header.columns);
  const bool fits = row && parse_status(row->status) && line.cells.size() == header.columns.width();
  return fits || line.depth <= header.depth ? &start_table(line, header.columns) : nullptr;
}

void HtmlRows::add_table_row(const HtmlLine& line) {
  Table* table = table_of(line);
  std::vector<Spanning> no_tall_cells;
  const HtmlLine full = spread(line, table == nullptr ? no_tall_cells : table->spanning);
  std::optional<ResultRow> row = surefire_row(line, heading_);
  if (row && table == nullptr) {
    table = &start_table(line, {});
  } else if (!row && table != nullptr) {
    row = read_row(full, table->columns);
  }
  if (!row || !parse_status(row->status)) {
    if (const std::optional<HtmlColumns> columns = HtmlColumns::from_header(full.cells)) {
      start_table(line, *columns);
      return;
    }
  }
  if (!row) {
    if (table != nullptr && !line.is_hidden) {
      add_note(line, *table);
    }
    return;
  }
  if (rows_.size() >= options_.limits.tests) {
    refuse_over(Limit::tests, options_.limits, options_.name);
  }
  table->last_row = rows_.size();
  row->table = line.table;
  row->heading = heading_;
  row->digest = stable_hash(join(full.cells, "\n"));
  rows_.push_back(std::move(*row));
}

// A row with only one text heads the rows below it, or explains the row above.
void HtmlRows::add_note(const HtmlLine& line, const Table& table) {
  const auto has_text = [](const std::string& cell) { return !cell.empty(); };
  if (std::ranges::count_if(line.cells, has_text) != 1) {
    return;
  }
  const std::string& text = *std::ranges::find_if(line.cells, has_text);
  if (line.cells.size() == 1 && line.markup.front().is_header) {
    heading_ = shorten(text, longest_shared_text);
  } else if (table.last_row && rows_[*table.last_row].message.empty()) {
    rows_[*table.last_row].message = shorten(text, kept_message_bytes);
  }
}

}  // namespace regressbot::formats
