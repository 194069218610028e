#include "fetchers/formats/readers/page/builder.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include <fmt/core.h>
#include <re2/re2.h>

#include "core/crypto.h"
#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/page/footer.h"
#include "fetchers/formats/readers/page/join.h"
#include "fetchers/formats/spaces.h"

namespace regressbot::formats {
namespace {

// The cells as one line, without Markdown's marks.
std::string plain_line(std::span<const std::string> cells) {
  static const Pattern marks(R"(^[#>\s]+|\*\*|`|\\([[:punct:]]))");
  static const Pattern spaces(R"(\s+)");
  return std::string(trim(spaces.replace_all(marks.replace_all(join(cells, " "), "\\1"), " ")));
}

uint64_t digest_of(const Case& record, std::string_view start_time) {
  std::string start = to_lower(start_time);
  std::erase_if(start, [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; });
  return stable_hash(fmt::format("{}\n{}\n{}\n{:.6f}\n{}", to_string(record.status), record.name,
                                 record.shard.value_or(0), record.seconds.value_or(-1), start));
}

}  // namespace

void PageBuilder::add_line(std::span<const std::string> cells) {
  if (std::ranges::all_of(cells, &std::string::empty)) {
    return;
  }
  if (table_.read_header(cells)) {
    has_seen_page_ |= table_.has_time_columns();
    if (page_.has_ended) {
      take_changes();
    }
  } else if (const std::optional<PageRow> row = table_.read_row(cells)) {
    add_row(*row);
  } else {
    add_text(plain_line(cells));
  }
}

void PageBuilder::add_row(const PageRow& row) {
  static const RE2 sharded(matching_any_space(R"((?i)(.*?) ?\(shard +(\d{1,9})(?: *(?:of|/) *\d+)?\) *)"));
  static const Pattern dash("^(?:--?|–|—|(?i:n/a))$");
  if (page_.has_ended) {
    take_changes();
  }
  Case record{.name = row.test, .status = builder_.status(row.status)};
  record.seconds = dash.found_in(row.run_time) ? std::nullopt : builder_.seconds(row.run_time);
  int shard = 0;
  if (std::string name; contains(row.test, "(") && RE2::FullMatch(row.test, sharded, &name, &shard)) {
    record.name = trim(name);
    record.shard = shard;
  } else if (const std::optional<int64_t> column = parse_integer(row.shard);
             column && *column > 0 && *column < 1'000'000) {
    record.shard = static_cast<int>(*column);
  }
  has_seen_page_ |= record.shard || !row.start_time.empty();
  // A sum, so that neither sorting the table nor splitting it into pages changes it.
  page_.target.rows_digest += digest_of(record, row.start_time);
  builder_.add_case(page_.target.cases, std::move(record));
}

void PageBuilder::add_text(const std::string& line) {
  // In HTML the parts of the first and last lines may each have an element of their own.
  const std::string lower = to_lower(plain_cell(line.substr(0, 32)));
  const std::string previous = std::exchange(previous_text_, line);
  const bool continues = lower.starts_with("target status") || previous.ends_with(':') || lower.starts_with('[');
  if (continues) {
    previous_text_ =
        previous.substr(previous.size() - std::min(previous.size(), 2 * builder_.options().limits.name_size)) + " " +
        line;
  }
  if (const std::optional<ShownRows> shown = footer_in(line)) {
    page_.target.shown = shown;
    page_.has_ended = !page_.target.cases.empty();
  } else if (lower == "build/test explorer") {
    page_.has_product_line = true;
  } else if (read_label(line) || read_title(line) ||
             (continues && (read_label(previous_text_) || read_title(previous_text_)))) {
    previous_text_.clear();
    has_seen_page_ = has_named_target_ = true;
  }
}

bool PageBuilder::read_title(const std::string& line) {
  static const RE2 title(matching_any_space(R"((?i)target: ?([^\s\[]+) ?(\[[^\]]*\]?)?)"));
  std::string label;
  std::string hash;
  if (!RE2::FullMatch(line, title, &label, &hash)) {
    return false;
  }
  if (!page_.title.empty() || !page_.target.cases.empty()) {
    take_changes();
  }
  page_.title = label;
  page_.title_has_hash = !hash.empty();
  return true;
}

bool PageBuilder::read_label(const std::string& line) {
  static const RE2 label_line(
      matching_any_space(R"((?i)(?:.*\s)?([^\s\[]+?)(?:\[\w*\])? ?target status: ?([a-z](?:[a-z_]| )*))"));
  std::string label;
  std::string status;
  if (!RE2::FullMatch(line, label_line, &label, &status)) {
    return false;
  }
  if (page_.has_label_line) {
    take_changes();
  }
  status = plain_cell(status);
  page_.has_label_line = true;
  page_.has_ended = !page_.target.cases.empty();
  page_.target.name = label;
  page_.target.stated_status = builder_.status(status);
  page_.target.complete = parse_status(status).has_value();
  return true;
}

void PageBuilder::take_changes() {
  PageSoFar page = std::exchange(page_, {});
  Target& target = page.target;
  if (!page.title.empty() && !page.has_label_line && (!target.shown || page.has_product_line || page.title_has_hash)) {
    builder_.refuse(fmt::format("cut off: the page of {} stops after {}, without its last line (\"Target status:\")",
                                page.title, count_of(target.cases.size(), "row")));
  }
  if (target.name.empty()) {
    const ReadOptions& options = builder_.options();
    target.name = !page.title.empty()       ? page.title
                  : !options.target.empty() ? options.target
                                            : name_from_location(options.name);
  }
  if (target.shown && target.shown->first > 0) {
    const auto [first, last, total] = *target.shown;
    if (first + target.cases.size() <= last || last < first) {
      builder_.warn(fmt::format("{} has {}, but its footer says {} – {}", target.name,
                                count_of(target.cases.size(), "row"), first, last));
    }
    target.complete = target.complete && target.cases.size() >= total && last <= total;
  }
  // The tests of a target that did not build have not vanished.
  target.complete = target.complete && !target.cases.empty();
  builder_.add_target(std::move(target));
}

void PageBuilder::finish() {
  take_changes();
  join_pages(builder_.document().report);
}

}  // namespace regressbot::formats
