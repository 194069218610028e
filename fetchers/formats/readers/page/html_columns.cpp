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
    "teststatus testresult executionstatus executionresult status result outcome verdict passfail state results",
    "duration testduration elapsed elapsedtime executiontime exectime timetaken runtime time seconds ms",
    "classname class testclass suite testsuite suitename testsuitename file testfile module feature child package "
    "target",
    "variant browser platform os device configuration environment project",
    "errormessage failuremessage failurereason message error failure reason details",
    "total tests count",
    "failures failed fail",
    "errors error",
    "skipped skip ignored",
};

struct HeaderUnit {
  Pattern words;
  double per_second = 1;
};

// From "Duration (min)", "duration_ms" or "timeInSeconds". Null if the header names none.
const HeaderUnit* unit_in(const std::string& cell) {
  const auto ending = [](const std::string& words) {
    return Pattern("(?i)(^|[^a-z]|duration|time|elapsed)(?:in[ _]?)?(?:" + words + ")[^a-z]*$");
  };
  static const std::array units{
      HeaderUnit{ending("ns|nanos(econds)?"), 1e9},         HeaderUnit{ending("[uµμ]s|micros(econds)?"), 1e6},
      HeaderUnit{ending("ms|msecs?|millis(econds)?"), 1e3}, HeaderUnit{ending("s|secs?|seconds"), 1},
      HeaderUnit{ending("m|mins?|minutes"), 1.0 / 60},      HeaderUnit{ending("h|hrs?|hours"), 1.0 / 3600}};
  const auto* found = std::ranges::find_if(units, [&](const HeaderUnit& unit) { return unit.words.found_in(cell); });
  return found == units.end() ? nullptr : found;
}

// "Duration (ms) ▲" is "duration".
std::string header_word(const std::string& cell) {
  static const Pattern noise(R"([(\[].*|[^a-z])");
  static const Pattern of_time("(?i)duration|time|elapsed");
  const HeaderUnit* unit = of_time.found_in(cell) ? unit_in(cell) : nullptr;
  return noise.replace_all(to_lower(unit == nullptr ? cell : unit->words.replace_all(cell, R"(\1)")), "");
}

}  // namespace

std::optional<HtmlColumns> HtmlColumns::from_header(std::span<const std::string> cells) {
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
  const auto word_of = [&](Meaning meaning) { return has(meaning) ? words[*columns.place_of(meaning)] : ""; };
  const bool has_counts = (has(Meaning::test) || has(Meaning::group)) && has(Meaning::total) && has(Meaning::failures);
  if (!has(Meaning::test) && !has(Meaning::failures) && word_of(Meaning::total) == "tests") {
    columns.places_.at(static_cast<size_t>(Meaning::test)) = columns.place_of(Meaning::total);
  }
  // Many a table that is not about tests gives the status of files, modules or features.
  const bool lists_suites = contains(word_of(Meaning::group), "suite") || word_of(Meaning::group) == "target";
  columns.has_status_ = has(Meaning::status) && (has(Meaning::test) || (lists_suites && !has_counts));
  if (!columns.has_status_ && !has_counts) {
    return std::nullopt;
  }
  columns.width_ = cells.size();
  columns.lists_packages_ = !has(Meaning::test) && word_of(Meaning::group) == "package";
  const HeaderUnit* unit = has(Meaning::time) ? unit_in(cells[*columns.place_of(Meaning::time)]) : nullptr;
  columns.units_per_second_ = unit == nullptr ? 1 : unit->per_second;
  columns.may_be_time_of_day_ = unit == nullptr && word_of(Meaning::time) == "time";
  return columns;
}

}  // namespace regressbot::formats
