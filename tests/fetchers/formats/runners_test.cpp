#include "fetchers/formats/test_files.h"
#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

using FileNames = std::vector<std::string>;

TEST_CASE("a test file has one name wherever the project is checked out") {
  for (const std::string root : {"/home/runner/work/shop/shop/", "/usr/src/app/", "/src/", "D:\\a\\shop\\shop\\",
                                 "/home/kim/src/shop/", "/var/lib/jenkins/workspace/shop@2/"}) {
    CAPTURE(root);
    CHECK(formats::portable_file_names(FileNames{root + "packages/ui/src/a.test.js", root + "src/cart/__tests__/a.js",
                                                 root + "test/unit/a.js", root + "lib/b.test.js"}) ==
          FileNames{"packages/ui/src/a.test.js", "src/cart/__tests__/a.js", "test/unit/a.js", "b.test.js"});
    CHECK(formats::portable_file_names(FileNames{root + "cart/index.test.js", root + "carrier/x/index.test.js"}) ==
          FileNames{"cart/index.test.js", "carrier/x/index.test.js"});
  }
  CHECK(formats::portable_file_names(FileNames{"lib/b.test.js", ""}) == FileNames{"lib/b.test.js", ""});
}

TEST_CASE("a case has its file and line where the format gives them") {
  const auto place = [](const std::string& bytes, size_t index) {
    const Case record = read_bytes(bytes).targets.at(0).cases.at(index);
    return record.file + ":" + std::to_string(record.line.value_or(0));
  };
  CHECK(place(fixture("recorded/vitest.json"), 0) == "/home/ci/shop/js/unit/cart.test.js:5");
  CHECK(place(fixture("recorded/playwright.json"), 0) == "cart.spec.js:3");
  CHECK(place(fixture("recorded/node.tap"), 1) == "/home/ci/shop/cart.test.mjs:7");
  CHECK(place(R"({"results": {"tests": [{"name": "a", "status": "passed", "filePath": "a.js", "line": 4}]}})", 0) ==
        "a.js:4");
  CHECK(place("<assemblies><test name='a' result='Pass' source-file='A.cs' source-line='9'/></assemblies>", 0) ==
        "A.cs:9");
}

TEST_CASE("a Jest run that bailed out is incomplete") {
  const std::string report = fixture("recorded/jest.json");
  CHECK(read_bytes(report).complete);
  CHECK_FALSE(read_bytes(replace_all(report, "\"numTotalTestSuites\":2", "\"numTotalTestSuites\":3")).complete);
}

TEST_CASE("a Playwright test has the titles of all its groups, and one that was not reached is not skipped") {
  const Report report = read_bytes(R"({"suites": [{"title": "a.spec.js", "specs": [], "suites": [
    {"title": "cart", "specs": [{"title": "adds", "tests": [{"status": "unexpected", "expectedStatus": "failed"}]}],
     "suites": [{"title": "empty", "specs": [{"title": "costs", "tests": [{"status": "expected"}]}]}]},
    {"title": "tax", "specs": [{"title": "adds", "tests": [{"status": "skipped", "expectedStatus": "passed"}]}]}]}],
    "errors": [{"message": "Testing stopped early"}]})");
  CHECK(outline(report) ==
        "a.spec.js failed\n cart › adds failed: expected to fail, but passed\n cart › empty › costs passed\n"
        " tax › adds unknown: did not run, as an earlier test failed or the run was stopped\n");
  CHECK_FALSE(report.complete);
}

TEST_CASE("a Go test that -count repeats is not retried") {
  CHECK(outline(read_bytes(R"({"Action":"start","Package":"p"}
{"Action":"fail","Package":"p","Test":"TestA"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"fail","Package":"p"}
)")) == "p failed\n TestA failed\n TestA passed\n");
}

TEST_CASE("a page or a runner's JSON beside JUnit XML of the same tests changes nothing") {
  const std::string gradle =
      "<testsuite name='shop.CartTest'><testcase classname='shop.CartTest' name='adds()'/>"
      "<testcase classname='shop.CartTest' name='rounds()'><failure/></testcase></testsuite>";
  const std::pair<std::string, const char*> pairs[] = {
      {fixture("recorded/playwright.xml"), "playwright.json"},
      {gradle, "gradle8-class.html"},
      {gradle, "gradle9-index.html"},
      {suite_of("<testcase name='cart &gt; adds'/><testcase name='cart &gt; rounds'><failure/></testcase>"
                "<testcase name='cart &gt; ships'/><testcase name='cart &gt; syncs'/>"),
       "vitest.json"},
      {suite_of(
           "<testcase classname='m' name='test_adds'/><testcase classname='m' name='test_rounds'><failure/></testcase>"
           "<testcase classname='m' name='test_ships'/><testcase classname='m.TestTax' name='test_applies[&lt;5%]'/>"),
       "pytest-html.html"},
  };
  for (const auto& [junit, copy] : pairs) {
    INFO(std::string(copy));
    CHECK(read_bytes(zip_of({{"a", fixture("recorded/" + std::string(copy))}, {"b.xml", junit}})) ==
          read_bytes(zip_of({{"b.xml", junit}})));
  }
}

TEST_CASE("a runner's JSON of other tests is read beside JUnit XML") {
  const std::string junit = fixture("recorded/pytest.xml");
  const std::string jest = fixture("recorded/jest.json");
  CHECK(count_cases(read_bytes(zip_of({{"a.xml", junit}, {"b.json", jest}}))) ==
        count_cases(read_bytes(junit)) + count_cases(read_bytes(jest)));
}

TEST_CASE("a report is no copy if its names are other ones, or if it alone has a failure") {
  const auto targets_beside = [](const std::string& cases, const std::string& other) {
    return read_bytes(zip_of({{"a.xml", suite_of(cases)}, {"b", other}})).targets.size() - 1;
  };
  const std::string table = "<table><tr><th>Test<th>Status<tr><td>login<td>Failed</table>";
  CHECK(targets_beside("<testcase classname='api' name='login'><failure/></testcase>", table) == 0);
  CHECK(targets_beside("<testcase classname='api' name='test_login'><failure/></testcase>", table) == 1);
  CHECK(targets_beside("<testcase classname='api' name='login'/>", table) == 1);
  CHECK(targets_beside("<testcase name='a'><failure/></testcase>", fixture("recorded/playwright-unloadable.json")) ==
        2);
  CHECK(count_cases(read_bytes(zip_of({{"a", "BenchmarkA-8 \t 1\t 9 ns/op\nPASS\n"}, {"b", table}}))) == 2);
}

TEST_CASE("Gradle's index adds nothing to its pages of classes") {
  const std::string page = fixture("recorded/gradle8-class.html");
  CHECK(read_bytes(zip_of({{"index.html", fixture("recorded/gradle8-index.html")}, {"classes/a.html", page}})) ==
        read_bytes(page));
}

TEST_CASE("well-known output that is not read is refused with the way to a report that is") {
  const std::pair<const char*, const char*> inputs[] = {
      {R"({"examples": [{"full_description": "cart adds"}]})",
       "RSpec's JSON; for JUnit XML, add rspec_junit_formatter"},
      {R"({"stats": {"suites": 1, "passes": 2}, "tests": []})", "Mocha's JSON; for JUnit XML, pass `--reporter xunit`"},
      {R"([{"uri": "a.feature", "elements": [{"keyword": "Scenario"}]}])", "Cucumber's JSON"},
      {R"({ "type": "suite", "event": "started", "test_count": 2 })", "cargo nextest"},
      {R"({"uuid": "1", "name": "adds", "status": "passed"})", "an Allure result"},
      {"<html><title>Allure Report</title><script></script></html>", "an Allure report"},
      {"<robot generator='Robot 7'><suite/></robot>", "--xunit"},
      {"=== RUN   TestAdds\n--- PASS: TestAdds (0.00s)\nPASS\n", "go test -json"},
      {"==== test session starts ====\n", "--junitxml"},
  };
  for (const auto& [input, advice] : inputs) {
    CHECK_CONTAINS(refusal_of(input), advice);
    CHECK_THROWS_AS(read_bytes(input), formats::NotAReport);
  }
}

}  // namespace
}  // namespace regressbot::testing
