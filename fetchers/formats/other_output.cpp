#include "fetchers/formats/other_output.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::formats {
namespace {

struct OtherOutput {
  Syntax syntax;
  std::string_view sign;  // JSON: paths of keys, all of which it has. Otherwise a regular expression for its start
  std::string_view what;
  std::string_view advice;
};

constexpr std::string_view for_rspec =
    "for JUnit XML, add rspec_junit_formatter and pass `--format RspecJunitFormatter`";
constexpr std::string_view for_mocha = "for JUnit XML, pass `--reporter xunit`";
constexpr std::string_view for_cucumber =
    "for JUnit XML, pass `--format junit`, or `--plugin junit:report.xml` on the JVM";
constexpr std::string_view for_rust = "for JUnit XML, run `cargo nextest run` with `junit.path` set in its profile";
constexpr std::string_view for_allure = "give the JUnit XML that the test runner itself writes";
constexpr std::string_view for_robot = "for JUnit XML, pass `--xunit report.xml` to `robot` or `rebot`";
constexpr std::string_view for_pytest = "for JUnit XML, pass `--junitxml=report.xml`";
constexpr std::string_view for_gtest = "for JUnit XML, pass `--gtest_output=xml:report.xml`";
constexpr std::string_view for_playwright = "pass `--reporter=json` or `--reporter=junit`";

constexpr OtherOutput other_outputs[] = {
    {Syntax::json, "examples/full_description", "RSpec's JSON", for_rspec},
    {Syntax::json, "summary/example_count", "RSpec's JSON", for_rspec},
    {Syntax::json, "stats/suites stats/passes", "Mocha's JSON", for_mocha},
    {Syntax::json, "elements/keyword", "Cucumber's JSON", for_cucumber},
    {Syntax::json, "elements/steps", "Cucumber's JSON", for_cucumber},
    {Syntax::json, "meta/protocolVersion", "Cucumber's messages", for_cucumber},
    {Syntax::json, "type event test_count", "the JSON of Rust's libtest", for_rust},
    {Syntax::json, "uuid status name", "an Allure result", for_allure},
    {Syntax::json, "exitcode root summary", "the JSON of pytest-json-report", for_pytest},
    {Syntax::json, "testsuites/testsuite", "GoogleTest's JSON", for_gtest},
    {Syntax::json, "SuitePath SuiteDescription", "Ginkgo's JSON", "for JUnit XML, pass `--junit-report=report.xml`"},
    {Syntax::json, "protocolVersion runnerVersion", "Dart's JSON", "for JUnit XML, pipe it through `tojunit`"},
    {Syntax::xml, R"(<robot\s)", "Robot Framework's output.xml", for_robot},
    {Syntax::xml, R"(<Catch(2TestRun)?\s)", "Catch2's XML", "for JUnit XML, pass `--reporter junit`"},
    {Syntax::xml, R"(<doctest\s)", "doctest's XML", "for JUnit XML, pass `--reporters=junit`"},
    {Syntax::xml, R"(<Test(Log|Result)>\s*<TestSuite)", "Boost.Test's XML", "for JUnit XML, pass `--log_format=JUNIT`"},
    {Syntax::xml, "<QtVersion>", "Qt Test's XML", "for JUnit XML, pass `-o report.xml,junitxml`"},
    {Syntax::html, "<title>Allure Report", "an Allure report", for_allure},
    {Syntax::html, R"(content="Robot Framework)", "a Robot Framework report", for_robot},
    {Syntax::html, "<title>Playwright Test Report", "Playwright's HTML report", for_playwright},
    {Syntax::html, "<title>Mochawesome", "a Mochawesome report", for_mocha},
    {Syntax::text, R"(^(=== RUN |\s*--- (PASS|FAIL): |(ok|FAIL) *\t\S+\t))", "the text of `go test`",
     "run `go test -json`"},
    {Syntax::text, R"(^running \d+ tests?$)", "the text of `cargo test`", for_rust},
    {Syntax::text, "^=+ test session starts =", "pytest's console output", for_pytest},
    {Syntax::text, R"(^\[ RUN      \] )", "GoogleTest's console output", for_gtest},
    {Syntax::text, R"(^\d+ examples?, \d+ failures?)", "RSpec's console output", for_rspec},
    {Syntax::text, R"(^ +\d+ passing \()", "Mocha's console output", for_mocha},
    {Syntax::text, R"(^(Test Suites:| Test Files ) +\d)", "the console output of Jest or Vitest",
     "pass `--json` to Jest, or `--reporter=json` to Vitest"},
    {Syntax::text, R"(^Running \d+ tests? using \d+ worker)", "Playwright's console output", for_playwright},
    {Syntax::text, R"(Tests run: \d+, Failures: )", "Maven's console output",
     "give the folder target/surefire-reports"},
    {Syntax::text, R"(^ *\d+/\d+ Test +#\d+: )", "CTest's console output", "pass `--output-junit report.xml`"},
    {Syntax::text, R"(^Benchmark +Time +CPU +Iterations)", "Google Benchmark's console output",
     "pass `--benchmark_out=report.json`"},
    {Syntax::text, R"(^(# JMH version|Benchmark .* Mode +Cnt +Score))", "JMH's console output", "pass `-rf json`"},
    {Syntax::text, R"(^BenchmarkDotNet[ =]v\d)", "BenchmarkDotNet's summary", "pass `--exporters json`"},
    {Syntax::text, R"(^ +Time \(mean ± σ\):)", "hyperfine's console output", "pass `--export-json report.json`"},
};

bool has_sign(const FileHead& file_head, size_t row) {
  static const std::vector<Pattern> patterns = [] {
    std::vector<Pattern> all;
    for (const OtherOutput& output : other_outputs) {
      all.emplace_back(fmt::format("(?m){}", output.sign));
    }
    return all;
  }();
  if (file_head.syntax != Syntax::json) {
    return patterns[row].found_in(file_head.head);
  }
  return std::ranges::all_of(split(other_outputs[row].sign, ' '),
                             [&](std::string_view key) { return file_head.keys.contains(key); });
}

}  // namespace

std::string describe_other_output(const FileHead& file_head) {
  for (size_t row = 0; row < std::size(other_outputs); ++row) {
    if (const OtherOutput& output = other_outputs[row]; output.syntax == file_head.syntax && has_sign(file_head, row)) {
      return fmt::format("{}; {}", output.what, output.advice);
    }
  }
  return {};
}

}  // namespace regressbot::formats
