#include <fmt/core.h>

#include "tests/rules/story.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

Lines findings_of(const std::string& letters, const std::string& toml = "") {
  return Story(toml).test("dns", letters).steady(3, static_cast<int>(letters.size())).findings();
}

// Forty tests, of which the first thirty fail in the runs marked F.
Story mostly_failing(const std::string& letters, const std::string& toml = "") {
  Story story(toml);
  for (int i = 0; i < 30; ++i) {
    story.test(fmt::format("t{}/case{}", i % 3, i), letters,
               fmt::format("fault of kind {}", static_cast<char>('a' + i % 26)));
  }
  return story.steady(10, static_cast<int>(letters.size()));
}

}  // namespace

TEST_CASE("a source that has never flaked is told at its first failure, and two passes resolve it") {
  CHECK(findings_of("PPPPFFFPP") == Lines{"failure dns 4 raised 4 recovered 8"});
}

TEST_CASE("the first run raises nothing, and a test that has failed since then has not got worse") {
  CHECK(findings_of("FFFF").empty());
  CHECK(findings_of("FFPPF") == Lines{"failure dns 4 raised 4"});
}

TEST_CASE("a new test that fails is told, and so is a skip that becomes a failure") {
  CHECK(findings_of("---F") == Lines{"failure dns 3 raised 3"});
  CHECK(findings_of("SSSF") == Lines{"failure dns 3 raised 3"});
}

TEST_CASE("once a source has flaked, a failure must repeat") {
  Story story;
  story.test("blip", "PPFPPPPPPP").test("once", "PPPPPFPPPP").test("dns", "PPPPPPPFFF");
  CHECK(story.findings() == Lines{"failure blip 2 raised 2 recovered 4", "failure dns 7 raised 8"});
}

TEST_CASE("unknown and absent results neither extend a streak nor end it") {
  CHECK(findings_of("PPPF?F-F", "[rules.failure]\nconfirm = 3") == Lines{"failure dns 3 raised 7"});
  CHECK(findings_of("PPPF???") == Lines{"failure dns 3 raised 3"});
}

TEST_CASE("a cached failure is no new evidence, but a cached pass is what a revert looks like") {
  CHECK(findings_of("PPPFfff", "[rules.failure]\nconfirm = 2").empty());
  CHECK(findings_of("PPPFpp") == Lines{"failure dns 3 raised 3 recovered 5"});
}

TEST_CASE("a skip is not a fix, and says so") {
  const std::vector<Alert> alerts = Story().test("dns", "PPFFSSS").alerts();
  REQUIRE(titles_of(alerts) == Lines{"dns is failing", "dns is now skipped"});
  CHECK(alerts[0].is_open());
  CHECK_CONTAINS(alerts[0].findings[0].evidence.note, "not a fix");
}

TEST_CASE("a failing test that is removed closes as removed") {
  CHECK(findings_of("PPPF--") == Lines{"failure dns 3 raised 3 removed 5", "missing dns 4 raised 5"});
}

TEST_CASE("a finding names the last good run, the error and the recent statuses") {
  const Finding finding = Story().test("dns", "PPPSF", "2 != 3").alerts().at(1).findings.at(0);
  CHECK(finding.last_good_run->commit == "c2");
  CHECK(finding.first_run->commit == "c4");
  CHECK(finding.evidence.error == "2 != 3");
  CHECK(finding.evidence.recent == "PPPSF");
}

TEST_CASE("a flaky test is called flaky once, and is still caught when it breaks for good") {
  const Lines found = findings_of("PPPPPPPPPP" + times(12, "FPPPPFPP") + times(15, "F"));
  CHECK(found ==
        Lines{"failure dns 10 raised 10 recovered 12", "flaky dns 10 raised 19", "failure dns 106 raised 112"});
}

TEST_CASE("a test that flips in longer stretches falls silent too") {
  CHECK(findings_of("PPPPPPPPPP" + times(20, "FFFPPP")).size() <= 4);
}

TEST_CASE("passing only on a retry is flaky, until a long clean stretch") {
  CHECK(findings_of("PPPRPRPR" + times(80, "P")) == Lines{"flaky dns 3 raised 7 recovered 77"});
}

TEST_CASE("a test that ran and is now skipped is told, until it runs again") {
  CHECK(findings_of("PPPSSP") == Lines{"skipped dns 3 raised 3 recovered 5"});
  CHECK(findings_of("SSSSSS").empty());
}

TEST_CASE("a test that is skipped now and then is told once") {
  CHECK(findings_of(times(10, "PPPSPSS")) == Lines{"skipped dns 3 raised 3 recovered 4"});
}

TEST_CASE("a target that fails with no failing test is told, and its tests are not missing") {
  Story story;
  story.test("net/dns", "PPP---PP").steady(2, 8);
  for (const int run : {3, 4, 5}) {
    story.target(run, "net").stated_status = Status::failed;
  }
  CHECK(story.findings() == Lines{"failure net 3 raised 3 recovered 7"});
}

TEST_CASE("a target that fails because a test fails is not told as well") {
  Story story;
  story.test("net/dns", "PPF").target(2, "net").stated_status = Status::failed;
  CHECK(story.findings() == Lines{"failure dns 2 raised 2"});
}

TEST_CASE("a one-run outage is one finding and taints no test's record") {
  Story story = mostly_failing("PPPPFPPP");
  CHECK(story.findings() == Lines{"outage the whole source 4 raised 4 recovered 5"});
  story.test("t0/case0", "--------F").steady(0, 9);
  story.run(8).selective = true;
  story.target(8, "t0").complete = false;
  CHECK(story.findings().back() == "failure case0 8 raised 8");
}

TEST_CASE("an outage that repeats becomes one failure, whatever the targets and errors") {
  const std::vector<Alert> alerts = mostly_failing("PPPPFFFPP").alerts();
  REQUIRE(titles_of(alerts) == Lines{"ci: 30 tests failed at once", "30 tests are failing in ci"});
  CHECK(alerts[0].findings[0].resolution == Resolution::superseded);
  CHECK(alerts[1].findings[0].first_run->id == "4");
  CHECK_FALSE(alerts[1].is_open());
}

TEST_CASE("with the outage rule off, many failures are just failures") {
  CHECK(mostly_failing("PPPF", "[rules.outage]\nenabled = false").findings().size() == 30);
}

TEST_CASE("a run that breaks is an outage, and a failure of the source if it keeps breaking") {
  Story story;
  story.test("dns", "PPP--P");
  story.run(3).breakage = story.run(4).breakage = "the build failed";
  CHECK(story.findings() ==
        Lines{"outage the whole source 3 raised 3 superseded 4", "failure the whole source 3 raised 4 recovered 5"});
}

TEST_CASE("against a pinned run, only what differs from it counts") {
  Story story("baseline = '1'");
  story.test("known", "PFPPPFFF").test("fresh", "PPPPPPFF").test("off", "SSPPSSSS").test("extra", "--PPPP--");
  CHECK(story.findings() == Lines{"failure fresh 6 raised 7"});
}

TEST_CASE("the last override that fits wins") {
  const std::string toml = "[[override]]\ntest = 'd*'\nfailure.enabled = false\n";
  CHECK(findings_of("PPFF", toml).empty());
  CHECK(findings_of("PPFF", toml + "[[override]]\ntarget = 'app'\nfailure = {enabled = true, confirm = 2}") ==
        Lines{"failure dns 2 raised 3"});
}

TEST_CASE("a test that alternates is left with one alert, and its real break opens another") {
  const Lines found = findings_of("PPPPP" + times(10, "FP") + times(14, "F"));
  REQUIRE(found.size() == 3);
  CHECK(found[0] == "failure dns 5 raised 5 superseded 10");
  CHECK(found[2].starts_with("failure dns 25 "));
}

TEST_CASE("a test that always needs a retry is soon told when it fails in the end") {
  CHECK(findings_of(times(30, "R") + "FFFFF").back().starts_with("failure dns 30 "));
}

TEST_CASE("a dozen targets that all fail to build are an outage, which a cancelled run does not end") {
  Story story;
  for (int i = 0; i < 12; ++i) {
    const std::string target = fmt::format("t{}", i);
    story.steady(20, 3, target).target(3, target).stated_status = Status::failed;
    story.target(4, target).stated_status = Status::unknown;
  }
  CHECK(story.findings() == Lines{"outage the whole source 3 raised 3"});
}

}  // namespace regressbot::testing
