#include "fetchers/formats/copies.h"

#include <algorithm>
#include <cctype>

#include "core/pattern.h"
#include "fetchers/formats/readers/readers.h"

namespace regressbot::formats {
namespace {

bool is_html_table(const Report& report) { return report.format == table_format.name; }

bool may_be_copy(const Report& report) {
  return report.format == jest_format.name || report.format == playwright_format.name ||
         report.format == pytest_html_format.name;
}

// Formats differ in what they put before a test's own name, and in the marks between the parts. So names are compared
// from the end, without marks.
std::string backwards_without_marks(std::string name) {
  std::erase_if(name, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  std::ranges::reverse(name);
  return name;
}

std::vector<std::string> sorted_names_of_originals(const std::vector<Report>& reports) {
  std::vector<std::string> names;
  for (const Report& report : reports) {
    for (const Target& target : report.targets) {
      if (may_be_copy(report) || is_html_table(report) || target.benchmark) {
        continue;
      }
      names.push_back(backwards_without_marks(target.name));
      for (const Case& record : target.cases) {
        names.push_back(backwards_without_marks(record.name));
      }
    }
  }
  std::ranges::sort(names);
  return names;
}

// A report without cases says that nothing loaded, and then so does the original.
bool is_copy(const Report& report, const std::vector<std::string>& originals) {
  static const Pattern groups("^.*(::| › )");
  size_t found = 0;
  for (const Target& target : report.targets) {
    for (const Case& record : target.cases) {
      const std::string name = backwards_without_marks(groups.replace_all(record.name, ""));
      const auto next = std::ranges::lower_bound(originals, name);
      found += next != originals.end() && next->starts_with(name) ? 1 : 0;
    }
  }
  const size_t cases = count_cases(report);
  return !originals.empty() && (cases == 0 || 2 * found > cases);
}

}  // namespace

Report join_without_copies(std::vector<Report> reports) {
  const bool has_other_kind =
      std::ranges::any_of(reports, [](const Report& each) { return !each.format.empty() && !is_html_table(each); });
  const bool lists_tests = std::ranges::any_of(reports, [](const Report& each) { return count_cases(each) > 0; });
  std::vector<std::string> originals;
  if (std::ranges::any_of(reports, may_be_copy)) {
    originals = sorted_names_of_originals(reports);
  }
  Report joined;
  for (Report& report : reports) {
    const bool is_left_out = is_html_table(report) ? has_other_kind || (lists_tests && count_cases(report) == 0)
                                                   : may_be_copy(report) && is_copy(report, originals);
    if (!is_left_out) {
      append_report(joined, std::move(report));
    }
  }
  return joined;
}

}  // namespace regressbot::formats
