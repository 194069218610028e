#include "fetchers/formats/readers/page/html_targets.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/pattern.h"
#include "core/text.h"
#include "core/url.h"
#include "fetchers/formats/names.h"

namespace regressbot::formats {
namespace {

// Gradle has "Test results - Class shop.CartTest" as its title, from version 9 without "Class". Jenkins has
// "Test Result : CartTest" as its heading. A last digit is more likely part of a build's number.
std::optional<std::string> class_named_in(const std::string& text) {
  static const Pattern with_word(R"(^Test results - Class (.+)$)");
  static const Pattern alone(R"(^Test (?:results -|Result :) ([\w.$]*[A-Z][\w$]*[A-Za-z])$)");
  return with_word.found_in(text) ? with_word.capture(text) : alone.capture(text);
}

// Without the counts and times that change from run to run: "Cart (2 failed)", "Cart - 3/4 passed". "(Python 3.11)"
// stays.
std::string heading_as_name(const std::string& heading) {
  static const Pattern changing(
      R"((?i)\s*([(\[]([\d/ ]+[)\]]|[^()\[\]]*(\d:\d\d|\d{4}-\d\d-\d\d|\d%|)"
      R"(\b(tests?|pass\w*|fail\w*|errors?|skip\w*|total)[:= ]+\d|)"
      R"(\b\d[\d.,]*\s*(tests?|cases?|specs?|scenarios?|pass\w*|fail\w*|errors?|skip\w*|flaky|ok|of|)"
      R"(m?s|secs?|seconds?|m|mins?|minutes?|h)(\b|\d))).*)"
      R"(|[-–—:,]\s+[\d.]+\s*(/|m?s\b|tests?|passed|failed).*|[-–—:(\[]\s*(passed|failed)\W*)$|^[^\pL\pN/._]+)");
  return stable_name(changing.replace_all(heading, ""));
}

// "Failed tests" and "All tests" are not suites, and may list the same test.
bool is_selection(const std::string& heading) {
  static const Pattern selection(
      R"((?i)^((all|failed|failing|passed|passing|skipped|ignored|flaky|slow|slowest|top|\d+|tests?|cases|results?|)"
      R"(failures|errors|details|summary)\W*)*$)");
  return selection.found_in(heading);
}

// Keeps the most detailed kind of row, and each test of a selection only if no other table has it.
void remove_repeated_rows(std::vector<ResultRow>& rows) {
  const ResultRow::Kind best = std::ranges::max_element(rows, {}, &ResultRow::kind)->kind;
  std::erase_if(rows, [&](const ResultRow& row) { return row.kind != best; });
  for (ResultRow& row : rows) {
    row.heading = heading_as_name(row.heading);
    row.heading = is_selection(row.heading) ? "" : row.heading;
  }
  // The last table that lists a test counts, as the list of all tests follows those of some.
  std::map<std::tuple<std::string, std::string, std::string>, const ResultRow*> counted;
  for (const ResultRow& row : rows) {
    const ResultRow*& best_row = counted[{row.variant, row.group, row.name}];
    best_row = best_row == nullptr || best_row->heading.empty() ? &row : best_row;
  }
  std::vector<bool> is_repeat;
  for (const ResultRow& row : rows) {
    const ResultRow& other = *counted[{row.variant, row.group, row.name}];
    is_repeat.push_back(row.heading.empty() && row.table != other.table && row.status == other.status);
  }
  std::erase_if(rows, [&](const ResultRow& row) { return is_repeat[&row - rows.data()]; });
}

// A single heading is more likely a run's title than a suite's name.
bool has_several_headings(const std::vector<ResultRow>& rows) {
  std::set<std::string_view> headings;
  for (const ResultRow& row : rows) {
    headings.insert(row.heading);
  }
  headings.erase("");
  return headings.size() > 1;
}

// A file's name often has the run's number, whereas the URLs of one source tell its pages apart.
std::string name_of_page(const ReadOptions& options) {
  return options.target.empty() && parse_url(options.name) ? name_from_location(options.name) : "";
}

std::optional<double> seconds_in(const ResultRow& row, ReportBuilder& builder) {
  static const Pattern nothing(R"(^(?:--?|–|—|(?i:n/a))$)");
  static const Pattern unit(R"([:\pL])");
  if (nothing.found_in(row.time)) {
    return std::nullopt;
  }
  const std::optional<double> amount = builder.seconds(row.time);
  return amount && !unit.found_in(row.time) ? std::optional(*amount / row.units_per_second) : amount;
}

}  // namespace

bool add_html_targets(HtmlRows& page, const std::string& title, ReportBuilder& builder) {
  std::vector<ResultRow>& rows = page.rows();
  if (std::ranges::none_of(rows, [](const ResultRow& row) { return parse_status(row.status) > Status::unknown; })) {
    return false;
  }
  remove_repeated_rows(rows);
  const std::optional<std::string> own_class =
      class_named_in(title) ? class_named_in(title) : class_named_in(page.first_heading());
  const std::string page_name = own_class.value_or(name_of_page(builder.options()));
  const bool uses_headings = has_several_headings(rows);

  std::vector<Target> targets;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (ResultRow& row : rows) {
    // Gradle 9 gives counts for the tests of a class too.
    const bool is_test = row.kind == ResultRow::Kind::test ||
                         (own_class && contains(title, *own_class) && row.kind == ResultRow::Kind::counts);
    const std::string& name = !is_test                                ? row.name
                              : !row.group.empty()                    ? row.group
                              : uses_headings && !row.heading.empty() ? row.heading
                                                                      : page_name;
    const auto [place, is_new] = places.try_emplace({name, row.variant}, targets.size());
    Target& target =
        is_new ? targets.emplace_back(Target{.name = name, .variant = row.variant}) : targets[place->second];
    if (!row.variant.empty()) {
      target.former_variant = "";  // so that a sender's variant goes before this one, and does not replace it
    }
    target.rows_digest += row.digest;
    if (is_test) {
      row.message = row.message.empty() ? page.text_under(row.name) : row.message;
      builder.add_case(target.cases, {.name = std::move(row.name),
                                      .message = std::move(row.message),
                                      .seconds = seconds_in(row, builder),
                                      .status = builder.status(row.status)});
    } else {
      target.stated_status = worst_of(target.stated_status.value_or(Status::skipped), builder.status(row.status));
      target.seconds = seconds_in(row, builder);
      target.complete = false;
    }
  }
  for (Target& target : targets) {
    target.shown = targets.size() == 1 ? page.shown() : std::nullopt;
    target.complete = target.complete && (!page.shown() || rows.size() >= page.shown()->total);
    builder.add_target(std::move(target));
  }
  return true;
}

}  // namespace regressbot::formats
