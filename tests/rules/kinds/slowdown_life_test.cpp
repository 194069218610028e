// What is said of a slow-down, what it is grouped with, and when it is over.
#include <cmath>

#include <fmt/core.h>

#include "core/model/commit_range.h"
#include "tests/rules/story.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

Story one_test(int runs, const std::function<double(int)>& seconds, double noise, const std::string& toml = "") {
  Story story(toml);
  return story.timed("dns", runs, [&](int run) { return seconds(run) * story.jitter(noise); });
}

// Twelve tests of one target, of 0.6 to 2.8 s, with 1% noise.
Story one_target(int runs, const std::function<double(int run, int test, double usual)>& seconds) {
  Story story;
  for (int test = 0; test < 12; ++test) {
    story.timed(fmt::format("net/case{}", test), runs,
                [&](int run) { return seconds(run, test, 0.6 + 0.2 * test) * story.jitter(0.01); });
  }
  return story;
}

const std::string budget_of_2s = "[[override]]\ntest = 'dns'\nslower.budget = '2s'";

}  // namespace

TEST_CASE("the times of a slow-down are those on the clock, also when the machine slowed a little with it") {
  const std::vector<Alert> alerts = one_target(40, [](int run, int test, double usual) {
                                      return test == 4 ? (run < 30 ? 1.37 : 2.0) : usual * (run < 30 ? 1 : 1.15);
                                    }).alerts();
  REQUIRE(alerts.size() == 1);
  CHECK(*alerts[0].findings[0].evidence.before_seconds == doctest::Approx(1.37).epsilon(0.01));
  CHECK(*alerts[0].findings[0].evidence.after_seconds == doctest::Approx(2.0).epsilon(0.01));
}

TEST_CASE("an overhead that is added to every test of a target is told in full") {
  const std::vector<Alert> alerts =
      one_target(50, [](int run, int, double usual) { return usual + (run < 30 ? 0 : 1); }).alerts();
  REQUIRE(alerts.size() == 1);
  for (const Finding& finding : alerts[0].findings) {
    CHECK(*finding.evidence.after_seconds - *finding.evidence.before_seconds ==
          doctest::Approx(finding.subject.test ? 1 : 12).epsilon(0.04));
  }
}

TEST_CASE("after two steps the title spans both, as the alert is dated from the first") {
  const std::vector<Alert> alerts = one_test(60, [](int run) { return run < 20 ? 2 : run < 40 ? 4 : 12; }, 0).alerts();
  CHECK(titles_of(alerts) == Lines{"dns is 6.0× slower (2 s → 12 s)"});
  CHECK(earliest_finding(alerts.at(0)).first_run->id == "20");
}

TEST_CASE("what an open slow-down says still holds 300 runs later") {
  const auto seconds = [](int run) { return run < 20 ? 2 : run < 23 ? 3.7 : 4; };
  const Evidence evidence = one_test(320, seconds, 0.01).alerts().at(0).findings.at(0).evidence;
  CHECK_FALSE(contains(evidence.reason, "3 runs"));
  CHECK(*evidence.after_seconds == doctest::Approx(4).epsilon(0.01));
}

TEST_CASE("one change that slows tests of many targets is one alert, however late each becomes certain") {
  Story story;
  for (int target = 0; target < 8; ++target) {
    story.timed(fmt::format("t{0}/slows{0}", target), 80,
                [&](int run) { return (run < 40 ? 2 : 3) * story.jitter(0.02 + 0.02 * target); });
    for (int test = 0; test < 3; ++test) {
      story.timed(fmt::format("t{}/holds{}", target, test), 80, [&](int) { return 2 * story.jitter(0.02); });
    }
  }
  const std::vector<Alert> alerts = story.alerts();
  CHECK(titles_of(alerts) == Lines{"8 tests are slower in ci"});
  CHECK(alerts.at(0).findings.front().raised_run->id != alerts.at(0).findings.back().raised_run->id);
}

TEST_CASE("two changes a few runs apart stay two alerts") {
  Story story;
  story.timed("a/first", 60, [&](int run) { return (run < 30 ? 2 : 4) * story.jitter(0.02); });
  story.timed("b/second", 60, [&](int run) { return (run < 32 ? 2 : 4) * story.jitter(0.02); });
  CHECK(story.alerts().size() == 2);
}

TEST_CASE("on a very noisy series, five slow runs in a row are no step, and many are") {
  const auto slow_for = [](int runs) {
    return one_test(90, [=](int run) { return run >= 60 && run < 60 + runs ? 12 : 2; }, 0.35).findings();
  };
  CHECK(slow_for(3).empty());
  CHECK(slow_for(5).empty());
  CHECK(slow_for(30).size() == 1);
}

TEST_CASE("three quick runs of a noisy slow test are no recovery, and a real fix is") {
  const auto quick_for = [](int runs) {
    return one_test(120, [=](int run) { return run < 40 || (run >= 70 && run < 70 + runs) ? 2 : 3.2; }, 0.1).alerts();
  };
  const std::vector<Alert> brief = quick_for(3);
  REQUIRE(brief.size() == 1);
  CHECK(brief[0].is_open());
  const std::vector<Alert> fixed = quick_for(50);
  REQUIRE(fixed.size() == 1);
  CHECK_FALSE(fixed[0].is_open());
}

TEST_CASE("a test has not recovered because the others slowed as much") {
  const Lines found = one_target(90, [](int run, int test, double usual) {
                        return usual * (run >= (test == 4 ? 30 : 55) ? 1.6 : 1);
                      }).findings();
  REQUIRE_FALSE(found.empty());
  CHECK(found[0] == "slower case4 30 raised 32");
}

TEST_CASE("a step is told soon after a speed-up, or after a rise that was too small to tell") {
  for (const double last : {4.0, 16.0}) {
    const auto seconds = [&](int run) { return run < 60 ? 4 : run < 72 ? 2 : last; };
    CHECK(one_test(90, seconds, 0.02).findings() == Lines{"slower dns 72 raised 74"});
  }
  const auto twice = [](int run) { return run < 40 ? 0.15 : run < 60 ? 0.35 : 5; };
  CHECK(one_test(80, twice, 0.02).findings() == Lines{"slower dns 60 raised 62"});
}

TEST_CASE("the end of a short spell of quick runs is no step") {
  CHECK(one_test(90, [](int run) { return run >= 60 && run < 67 ? 2 : 4; }, 0.02).findings().empty());
}

TEST_CASE("a slow-down that is back after three quick runs is told again") {
  const auto seconds = [](int run) { return run < 40 || (run >= 100 && run < 103) ? 1 : 3; };
  CHECK(one_test(130, seconds, 0.02).alerts().back().is_open());
}

TEST_CASE("a clean step of 1.5% is found when min_ratio asks for it") {
  const auto seconds = [](int run) { return run < 30 ? 100 : 101.5; };
  const std::string fine = "[rules.slower]\nmin_ratio = 1.01";
  CHECK(one_test(50, seconds, 0.001, fine).findings() == Lines{"slower dns 30 raised 32"});
  CHECK(one_test(50, seconds, 0.001).findings().empty());
  CHECK(one_test(200, [](int) { return 100; }, 0.003, fine).findings().empty());
}

TEST_CASE("a test that holds above its budget is told however small the rise, until it is within it again") {
  const auto seconds = [](int run) { return run >= 20 && run < 30 ? 2.05 : 1.95; };
  CHECK(one_test(40, seconds, 0, budget_of_2s).findings() == Lines{"slower dns 20 raised 22 recovered 32"});
  CHECK(titles_of(one_test(25, seconds, 0, budget_of_2s).alerts()) == Lines{"dns: 2.05 s is over its budget of 2 s"});
  CHECK(one_test(40, seconds, 0).findings().empty());
}

TEST_CASE("a budget holds from a test's first run, and a spike does not break it") {
  CHECK(one_test(6, [](int) { return 3; }, 0, budget_of_2s).findings() == Lines{"slower dns 0 raised 2"});
  CHECK(one_test(40, [](int run) { return run % 9 == 8 ? 5 : 1.5; }, 0, budget_of_2s).findings().empty());
}

TEST_CASE("a step that also passes the budget is one finding") {
  CHECK(one_test(
            40, [](int run) { return run < 20 ? 1 : 3; }, 0.01, budget_of_2s)
            .findings() == Lines{"slower dns 20 raised 22"});
}

}  // namespace regressbot::testing
