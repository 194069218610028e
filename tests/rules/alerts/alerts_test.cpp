#include <algorithm>

#include <fmt/core.h>

#include "rules/alerts/causes.h"
#include "rules/compare.h"
#include "rules/identity/run_indexer.h"
#include "rules/tuning.h"
#include "tests/rules/story.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

Report report_with(std::vector<Case> cases, const std::string& target = "app") {
  return {.targets = {{.name = target, .cases = std::move(cases)}}};
}

Case passing(const std::string& name, double seconds) {
  return {.name = name, .seconds = seconds, .status = Status::passed};
}

Status merged_status(std::vector<Case> cases) {
  Catalog catalog;
  Run run{.report = report_with(std::move(cases))};
  return rules::index_run(run, catalog, {}).results.results.back().status;
}

}  // namespace

TEST_CASE("failures with one error are one alert, once numbers, addresses and paths are masked") {
  Story story;
  story.test("a/x", "PPF", "connect to 10.0.0.1:5432 refused (/tmp/a1/db.sock)\nin x");
  story.test("b/y", "PPF", "connect to 10.0.0.7:6001 refused (/var/run/db.sock)\nin y");
  story.test("c/z", "PPF", "expected a list");
  CHECK(titles_of(story.alerts()) == Lines{"2 tests are failing in ci", "z is failing"});
}

TEST_CASE("failures of one target are one alert, unless they began in different runs") {
  Story story;
  story.test("net/x", "PPFF", "one").test("net/y", "PPFF", "two").test("net/z", "PPPF", "three");
  CHECK(titles_of(story.alerts()) == Lines{"2 tests are failing in net", "z is failing"});
}

TEST_CASE("the parameters of one test fold together, whenever each began") {
  CHECK(titles_of(Story().test("add[1]", "PPFF").test("add[2]", "PPPF").alerts()) ==
        Lines{"2 cases of add are failing"});
  CHECK(rules::without_parameters("Sizes/Add.Works/3") == "Sizes/Add.Works");
  CHECK(rules::without_parameters("TestAdd/negative") == "TestAdd");
  CHECK(rules::without_parameters("Math.Add(1, 2)") == "Math.Add");
}

TEST_CASE("one test failing on three variants is one alert") {
  Story story;
  for (int run = 0; run < 4; ++run) {
    for (const std::string variant : {"linux", "mac", "windows"}) {
      const bool fails = run >= (variant == "mac" ? 3 : 2);
      story.target(run, "net", variant)
          .cases.push_back({.name = "dns", .status = fails ? Status::failed : Status::passed});
    }
  }
  CHECK(titles_of(story.alerts()) == Lines{"dns is failing on 3 variants"});
}

TEST_CASE("an alert resolves with its last finding, and a relapse has its key") {
  const std::vector<Alert> alerts =
      Story("[rules.failure]\nconfirm = 1").test("a", "PFPPPPF").test("b", "PFFFPPP").alerts();
  REQUIRE(alerts.size() == 2);
  CHECK_FALSE(alerts[0].is_open());
  CHECK(alerts[0].key == alerts[1].key);
}

TEST_CASE("an error is known by its first telling line") {
  CHECK(rules::error_headline("src/dns_test.cc:41\nExpected equality of these values:\n  a") ==
        "Expected equality of these values:");
  CHECK(rules::error_signature("0x7ffe 12") == "");
}

TEST_CASE("a repeated name is a retry only where the format says so") {
  CHECK(merged_status({{.name = "a", .status = Status::failed}, {.name = "a", .status = Status::passed}}) ==
        Status::failed);
  CHECK(merged_status({{.name = "a", .status = Status::failed},
                       {.name = "a", .status = Status::passed, .retry = true}}) == Status::flaky);
}

TEST_CASE("a comparison confirms at once, judges times by the floors, and ranks by cost") {
  const Report base = report_with(
      {passing("breaks", 1), passing("stops", 1), passing("slows", 1), passing("wobbles", 0), passing("leaves", 1)},
      "old");
  const Report head = report_with({{.name = "breaks", .status = Status::failed},
                                   {.name = "stops", .status = Status::skipped},
                                   passing("slows", 1.25),
                                   passing("wobbles", 0.2)},
                                  "new");
  CHECK(titles_of(rules::compare(base, head, {})) ==
        Lines{"breaks is failing", "stops is now skipped", "leaves is missing", "slows is 1.2× slower (1 s → 1.25 s)"});
  CHECK(rules::compare(head, head, {}).empty());
}

TEST_CASE("a comparison never calls many failures an outage") {
  std::vector<Case> cases;
  cases.reserve(50);
  for (int i = 0; i < 50; ++i) {
    cases.push_back(passing(fmt::format("t{}", i), 1));
  }
  const Report base = report_with(cases);
  std::ranges::for_each(cases, [](Case& record) { record.status = Status::failed; });
  CHECK(titles_of(rules::compare(base, report_with(cases), {})) == Lines{"50 tests are failing in app"});
}

TEST_CASE("tuning quiets a noisy test, and leaves alone one that really broke") {
  Story story("[rules.failure]\nconfirm = 1");
  story.test("noisy[*]", times(4, "PPPPPPPPPPPPPPPPFFPP"))
      .test("real", times(20, "P") + times(6, "F") + times(54, "P"));
  const auto suggestions =
      rules::suggest_overrides("ci", story.config().rules, [&](const config::Rulebook& r) { return story.alerts(&r); });
  REQUIRE(suggestions.size() == 1);
  CHECK(suggestions[0].toml ==
        "[[override]]\nsource = \"ci\"\ntarget = \"app\"\ntest = \"noisy[\\\\*]\"\nfailure.confirm = 3\n");
  CHECK(suggestions[0].findings_before == 4);
  CHECK(suggestions[0].findings_after == 0);
}

TEST_CASE("an alert that is merely told later is no difference between two configs") {
  Story story("[rules.failure]\nconfirm = 1");
  story.test("a/blip", "PPFPPPP").test("b/real", "PPPPFFF");
  const config::Config patient = config::parse_config("[rules.failure]\nconfirm = 2", "other.toml");
  CHECK(titles_of(rules::alerts_not_in(story.alerts(), story.alerts(&patient.rules))) == Lines{"blip is failing"});
  CHECK(rules::alerts_not_in(story.alerts(&patient.rules), story.alerts()).empty());
}

}  // namespace regressbot::testing
