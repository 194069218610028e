#include "fetchers/formats/readers/page/join.h"
#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

// Rows are parted by ";" and cells by "|". The first row is the header.
std::string table_of(std::string_view rows) {
  const size_t end = rows.find(';');
  return "<table><tr><th>" + replace_all(rows.substr(0, end), "|", "<th>") +
         replace_all(replace_all(rows.substr(end), ";", "<tr><td>"), "|", "<td>") + "</table>";
}

std::string outline_of_table(std::string_view rows) { return outline(read_bytes(table_of(rows))); }

TEST_CASE("any HTML table with a test and a status column is read") {
  for (const char* rows :
       {"Status|Test|Duration;Failed|adds|1.5s", "#|Test Case|Outcome|Time (s);7|adds|FAIL|1.5",
        "Name ▲|Result|Elapsed [ms];adds|✗|1500", "Scenario|Verdict|Duration, ms;adds|❌ Error|1.5 s",
        "Description|Test name|State|Time|Duration;sums|adds|Failed (timeout)|noon|00:00:01.5",
        "Test|Result|Duration;adds|<img src='icons/failed.png'>|1,5",
        "Test|Result|Duration;adds|<i class='icon icon-fail'></i>|1.5;Total|1 of 1|1.5"}) {
    INFO(std::string(rows));
    CHECK(outline_of_table(rows) == "tests failed\n adds failed 1.5s\n");
  }
}

TEST_CASE("a table's other columns give the target, the variant and the message") {
  CHECK(
      outline_of_table("Suite|Test|Browser|Result|Error;cart|adds|firefox|failed|wrong total;cart|adds|edge|passed|") ==
      "cart [firefox] failed\n adds failed: wrong total\ncart [edge] passed\n adds passed\n");
  CHECK(outline(read_bytes("<table><tr><th>Class<th>Test<th>Result<tr><td rowspan=2>Cart<td>adds<td>ok"
                           "<tr><td>rounds<td>failed<tr><td colspan=3>wrong total<tr><td>Tax<td>adds<td>ok</table>")) ==
        "Cart failed\n adds passed\n rounds failed: wrong total\nTax passed\n adds passed\n");
}

TEST_CASE("an expected failure in a table passes, and an unfamiliar status is unknown") {
  const Report report = read_bytes(table_of("Test|Result;a|XFAIL;b|Expected failure;c|Postponed"));
  CHECK(outline(report) == "tests unknown\n a passed\n b passed\n c unknown\n");
  CHECK(report.warnings.size() == 1);
}

TEST_CASE("tables under their own headings are targets, and a list of the failures repeats no test") {
  const std::string suites = "<h2>Cart (1 failed)</h2>" + table_of("Test|Result;adds|failed") +
                             "<h2>Tax - 1/1 passed</h2>" + table_of("Test|Result;adds|passed");
  const std::string failures = "<h2>Failed tests</h2>" + table_of("Test|Result;adds|failed");
  CHECK(outline(read_bytes(suites)) == "Cart failed\n adds failed\nTax passed\n adds passed\n");
  CHECK(outline(read_bytes(failures + suites)) == outline(read_bytes(suites)));
  CHECK(outline(read_bytes(failures + "<h2>Run 41</h2>" + table_of("Test|Result;pays|passed;adds|failed"))) ==
        "tests failed\n pays passed\n adds failed\n");
}

TEST_CASE("only rows under the header are tests, even if the header is a table of its own") {
  const std::string totals = "<table><tr><td>Passed<td>12<td>80%</table>";
  CHECK(outline(read_bytes(totals + table_of("Status|Test|Duration;passed|adds|1s") + totals)) ==
        "tests passed\n adds passed 1s\n");
  CHECK(outline(read_bytes("<table><tr><th>Test<th>Result</table><table><tr><td>adds<td>passed</table>")) ==
        "tests passed\n adds passed\n");
}

TEST_CASE("a table is named after its URL but not its file, and its pages are joined") {
  const auto page = [](const std::string& test, const std::string& rows) {
    return formats::read_report(table_of("Test|Result;" + test + "|passed") + "<p>Showing " + rows + " of 2 entries",
                                {.name = "https://ci.example/cart/"});
  };
  Report report = page("adds", "1 to 1");
  CHECK_FALSE(is_complete(report));
  append_report(report, page("pays", "2 to 2"));
  formats::join_pages(report);
  CHECK(outline(report) == "cart passed\n adds passed\n pays passed\n");
}

TEST_CASE("a table with start times is a result page, unless a column tells its tests apart") {
  CHECK(outline_of_table("Test|Status|Start time;adds|Passed|2026-12-01 03:00") == "in passed\n adds passed\n");
  const std::string page = table_of("Suite|Test|Status|Start time;cart|adds|Passed|2026-12-01 03:00");
  CHECK(outline(read_bytes(page)) == "cart passed\n adds passed\n");
  CHECK(outline(formats::read_report(page, {.name = "in", .format = "page"})) == "in passed\n adds passed\n");
  CHECK(outline(read_bytes(page + "<p>//a:b Target status: Passed</p>")) == "//a:b passed\n adds passed\n");

  const Report browsers = read_bytes(table_of("Test|Browser|Status|Started;adds|edge|Passed|2026-12-01 03:00"));
  CHECK(outline(browsers) == "tests [edge] passed\n adds passed\n");
  CHECK(browsers.targets.at(0).former_variant == "");
}

TEST_CASE("a test may be called total") {
  CHECK(outline_of_table("Test|Status;total|Failed;summary|Passed;Total|1 of 2") ==
        "tests failed\n total failed\n summary passed\n");
}

TEST_CASE("a table inside a row loses neither that row nor those after it") {
  CHECK(outline_of_table("Test|Notes|Status;a|<table><tr><td>got<td>1</table>|Failed;b||Passed") ==
        "tests failed\n a failed\n b passed\n");
  CHECK(outline_of_table("Test|Status;a|Passed;" + table_of("Step|Name|Status;1|opens|Passed") + ";b|Failed") ==
        "tests failed\n a passed\n opens passed\n b failed\n");
  CHECK(outline_of_table("Test|Status;<table><tr><td>a<td>Passed</table>") == "tests passed\n a passed\n");
}

TEST_CASE("results in a closed tab or a hidden row are read, but no other hidden text is") {
  CHECK(outline(read_bytes("<h2>Cart</h2>" + table_of("Test|Status;a<div hidden>log</div>|Passed") +
                           "<div style='display: none'><h2>Tax</h2>" + table_of("Test|Status;a|Failed") + "</div>")) ==
        "Cart passed\n a passed\nTax failed\n a failed\n");
  CHECK(outline_of_table("Test|Status;a|Passed<tr hidden><td>b|Failed<tr hidden><td>{{name}}|{{status}}") ==
        "tests failed\n a passed\n b failed\n");
}

TEST_CASE("a tick or a cross gives the status, and a row with any other sign is unknown") {
  const Report report = read_bytes(table_of(
      "Test|Status;a|<i class='fa fa-check'></i>;b|<i class='fa fa-times'></i>;c|❌ 2 errors;d|✗ Not run;e|⚠;f|"));
  CHECK(outline(report) == "tests failed\n a passed\n b failed\n c failed\n d skipped\n e unknown\n f unknown\n");
  CHECK(report.warnings.size() == 1);
}

TEST_CASE("a time is in its header's unit, and a time of day is no duration") {
  for (const char* rows : {"Duration (min);2", "duration_ms;120000", "timeInSeconds;120", "Elapsed [µs];120000000",
                           "Time;00:02:00", "Time (min);120 s"}) {
    INFO(std::string(rows));
    CHECK(outline_of_table("Test|Status|" + replace_all(rows, ";", ";a|ok|")) == "tests passed\n a passed 120s\n");
  }
  for (const std::string time : {"14:03:22", "2026-03-01 00:03:22", "2:03 PM"}) {
    const Report report = read_bytes(table_of("Test|Status|Time;a|ok|" + time));
    CHECK(outline(report) == "tests passed\n a passed\n");
    CHECK(report.warnings.empty());
  }
}

TEST_CASE("a heading loses only the brackets that hold counts or times") {
  const auto under = [](const std::string& heading) {
    return "<h2>" + heading + "</h2>" + table_of("Test|Status;a|ok");
  };
  CHECK(outline(
            read_bytes(under("Cart (Python 3.11) (12)") + under("Cart (Python 3.12) [1m30s]") + under("Tax (3/4)"))) ==
        "Cart (Python 3.11) passed\n a passed\nCart (Python 3.12) passed\n a passed\nTax passed\n a passed\n");
}

TEST_CASE("a table may list suites, and Tests may head names or numbers") {
  CHECK(outline_of_table("Tests|Execution Status;a|Passed") == "tests passed\n a passed\n");
  for (const char* rows : {"Test Suite|Status;cart|Failed", "Target|Status;cart|Failed",
                           "Suite|Tests|Status;cart|12|Failed;Total|12|Failed"}) {
    CHECK(outline_of_table(rows) == "cart failed (incomplete)\n");
  }
}

TEST_CASE("a table's rows count once against the limit on tests") {
  CHECK(count_cases(read_bytes(table_of("Status|Test;passed|a;passed|b"), {.tests = 2})) == 2);
}

TEST_CASE("pytest-html reads the same raw, as drawn, and as drawn without its JSON") {
  const std::string drawn = fixture("recorded/pytest-html-drawn.html");
  const Report raw = read_bytes(fixture("recorded/pytest-html.html"));
  CHECK(read_bytes(drawn) == raw);
  CHECK(count_cases(read_bytes(replace_all(drawn, "data-jsonblob", "data-gone"))) == count_cases(raw));
  CHECK(raw.targets.at(1).cases.at(0).file == "test_cart_page.py");
}

TEST_CASE("a pytest-html report that is still being written is incomplete") {
  const std::string page = fixture("recorded/pytest-html.html");
  CHECK(read_bytes(page).complete);
  CHECK_FALSE(read_bytes(replace_all(page, "summary__reload__button hidden", "summary__reload__button")).complete);
}

}  // namespace
}  // namespace regressbot::testing
