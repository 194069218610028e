// What a source's own record teaches the rules for statuses.
#include <map>

#include <fmt/core.h>

#include "tests/rules/story.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

// Sixty tests, of which each run picks about a third.
Story selective(int runs, int from_run = 0) {
  Story story;
  for (int test = 0; test < 60; ++test) {
    std::string letters;
    for (int run = 0; run < runs; ++run) {
      letters += run < from_run || story.chance(0.35) ? 'P' : '-';
    }
    story.test(fmt::format("picked{}", test), letters);
  }
  return story;
}

std::string reason_of(const Story& story) { return story.alerts().at(0).findings.at(0).evidence.reason; }

}  // namespace

TEST_CASE("a source that runs only some of its tests each time has none missing, without being declared partial") {
  CHECK(selective(80).findings().empty());
}

TEST_CASE("a failing test that a selective source leaves out is not removed, and recovers when it next passes") {
  CHECK(selective(60).test("dns", "P-PP--P-P-FF-F" + times(30, "-") + "PP").findings() ==
        Lines{"failure dns 10 raised 10 recovered 45"});
}

TEST_CASE("a test that a selective source had in every run is still missed") {
  CHECK(selective(60).test("smoke", times(40, "P")).findings() == Lines{"missing smoke 40 raised 47"});
}

TEST_CASE("one gap long ago does not stop a test of a selective source from being missed") {
  CHECK(selective(130).test("smoke", times(40, "P") + "-" + times(59, "P")).findings() ==
        Lines{"missing smoke 100 raised 107"});
}

TEST_CASE("when a source turns selective, what was called missing is closed") {
  const std::vector<Alert> alerts = selective(90, 30).alerts();
  CHECK(alerts.size() <= 3);
  for (const Alert& alert : alerts) {
    CHECK_FALSE(alert.is_open());
  }
}

TEST_CASE("after one skip has ended by itself, another test's skip must last") {
  Story story;
  story.test("first", "PPPSP" + times(25, "P")).test("brief", times(10, "P") + "SSSS" + times(16, "P"));
  story.test("off", times(20, "P") + times(10, "S"));
  CHECK(story.findings() == Lines{"skipped first 3 raised 3 recovered 4", "skipped off 20 raised 24"});
}

TEST_CASE("after one gap has ended by itself, another test's absence must last") {
  Story story;
  story.test("first", "PPPPP--" + times(33, "P")).test("brief", times(12, "P") + "------" + times(22, "P"));
  story.test("deleted", times(25, "P")).steady(30, 40);
  CHECK(story.findings() == Lines{"missing first 5 raised 6 recovered 7", "missing deleted 25 raised 32"});
}

TEST_CASE("a test that has never passed cannot be newly skipped") {
  CHECK(Story().test("dns", "FFFSSSSS").steady(2, 8).findings().empty());
}

TEST_CASE("a source with two runs does not claim that its tests never flake") {
  CHECK(reason_of(Story().test("dns", "PF")) ==
        "One failure counts: 2 runs are too few to know whether this source flakes.");
  CHECK(reason_of(Story().test("dns", times(30, "P") + "F")) ==
        "One failure counts: steady tests do not flake in this source.");
}

TEST_CASE("parameters that are numbered anew are not missing") {
  Story story;
  story.test("test_style[styles3-red]", "PPPP----").test("test_style[styles4-blue]", "PPPP----");
  story.test("test_style[styles5-red]", "----PPPP").test("test_style[styles6-blue]", "----PPPP");
  for (const Alert& alert : story.steady(2, 8).alerts()) {
    CHECK_FALSE(alert.is_open());
  }
}

TEST_CASE("a parameter whose number is no place is another test, so its pass fixes nothing") {
  Story story;
  story.test("test_hash[sha1-a]", "PPPF----").test("test_hash[sha256-a]", "----PPPP").steady(2, 8);
  CHECK(story.findings().at(0) == "failure test_hash[sha1-a] 3 raised 3 removed 5");
}

TEST_CASE("a case that is added in front does not hide the one that it moved") {
  Story story;
  story.test("test_hash[key0-sha1]", "PPPF----").test("test_hash[key1-sha256]", "PPPP----");
  story.test("test_hash[key0-sha512]", "----PPPP");
  story.test("test_hash[key1-sha1]", "----FFFF").test("test_hash[key2-sha256]", "----PPPP").steady(2, 8);
  CHECK(story.findings() == Lines{"failure test_hash[key1-sha1] 3 raised 3"});
}

TEST_CASE("a name that moves back and forth is one notice") {
  Story story;
  story.test("parses_header", times(3, "PPPPP-----")).test("parses_headers", times(3, "-----PPPPP")).steady(2, 30);
  CHECK(titles_of(story.alerts()) == Lines{"parses_header was renamed to parses_headers"});
}

TEST_CASE("tests that are skipped or deleted in one run are one alert, whatever their targets") {
  Story story;
  story.test("a/x", "PPPSSS").test("b/y", "PPPSSS").test("a/gone", "PPPP--").test("b/lost", "PPPP--");
  story.steady(10, 6, "a").steady(10, 6, "b");
  CHECK(titles_of(story.alerts()) == Lines{"2 tests are now skipped in ci", "2 tests are missing in ci"});
}

TEST_CASE("one failure outranks any number of skips, and a flake costs the builds that it turns red") {
  Story story;
  for (int test = 0; test < 200; ++test) {
    story.test(fmt::format("off/case{}", test), times(28, "P") + "SS");
  }
  story.test("a/broken", times(27, "P") + "FFF").test("b/red", times(6, "PPFPP")).test("c/retried", times(6, "PPRPP"));
  std::map<std::string, double> costs;
  for (const Alert& alert : story.alerts()) {
    costs[alert.title] = alert.cost;
  }
  CHECK(costs.at("broken is failing") > costs.at("200 tests are now skipped in off"));
  CHECK(costs.at("broken is failing") > costs.at("red is flaky"));
  CHECK(costs.at("red is flaky") > 10 * costs.at("retried is flaky"));
}

}  // namespace regressbot::testing
