#include "fetchers/formats/readers/page/html_columns.h"

#include <algorithm>
#include <vector>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::formats {
namespace {

// In the order of `Meaning`. Of two columns that fit, the one whose word comes first is taken.
constexpr std::array<std::string_view, 10> header_words{
    "testname testcasename test testcase testmethod testtitle scenario scenarioname spec case casename methodname "
    "method name title check testid testcaseid testdescription description",
    "teststatus testresult status result outcome verdict passfail state results",
    "duration testduration elapsed elapsedtime executiontime exectime timetaken runtime time seconds ms",
    "classname class testclass suite testsuite suitename testsuitename file testfile module feature child package",
    "variant browser platform os device configuration environment project",
    "errormessage failuremessage failurereason message error failure reason details",
    "total tests count",
    "failures failed fail",
    "errors error",
    "skipped skip ignored",
};

// "Duration (ms) ▲" is "duration".
std::string header_word(const std::string& cell) {
  static const Pattern noise(R"([(\[].*|[ ,]+(in )?(m?s|secs?|(milli)?seconds)\W*$|[^a-z])");
  return noise.replace_all(to_lower(cell), "");
}

}  // namespace

std::optional<HtmlColumns> HtmlColumns::from_header(std::span<const std::string> cells) {
  static const Pattern in_milliseconds(R"((?i)\b(ms|msecs?|millis(econds)?)\b)");
  // Every row of every table comes here, and a coverage report has a great many.
  static const Pattern likely("(?i)status|state|result|outcome|verdict|fail");
  if (!likely.found_in(join(cells, " "))) {
    return std::nullopt;
  }
  std::vector<std::string> words;
  std::ranges::transform(cells, std::back_inserter(words), header_word);
  HtmlColumns columns;
  for (size_t meaning = 0; meaning < header_words.size(); ++meaning) {
    for (const std::string_view word : split(header_words.at(meaning), ' ')) {
      if (const auto found = std::ranges::find(words, word); found != words.end()) {
        columns.places_.at(meaning) = found - words.begin();
        break;
      }
    }
  }
  const auto has = [&](Meaning meaning) { return columns.place_of(meaning).has_value(); };
  columns.has_status_ = has(Meaning::test) && has(Meaning::status);
  if (!columns.has_status_ &&
      !((has(Meaning::test) || has(Meaning::group)) && has(Meaning::total) && has(Meaning::failures))) {
    return std::nullopt;
  }
  columns.width_ = cells.size();
  columns.lists_packages_ = !has(Meaning::test) && words[*columns.place_of(Meaning::group)] == "package";
  if (has(Meaning::time) && in_milliseconds.found_in(cells[*columns.place_of(Meaning::time)])) {
    columns.time_unit_ = TimeUnit::milliseconds;
  }
  return columns;
}

}  // namespace regressbot::formats
