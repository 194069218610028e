#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tests/rules/story.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using Factor = std::function<double(int run, int target, int test)>;

// Four targets of eight tests of 1 to 4.5 s with 4% noise, each time multiplied by `factor`.
Story fleet(int runs, const Factor& factor, const std::string& toml = "") {
  Story story(toml);
  for (int target = 0; target < 4; ++target) {
    for (int test = 0; test < 8; ++test) {
      story.timed(fmt::format("t{}/case{}{}", target, target, test), runs,
                  [&](int run) { return (1 + 0.5 * test) * factor(run, target, test) * story.jitter(0.04); });
    }
  }
  return story;
}

double machine_of(int run) {
  return std::array{1.0, 1.8, 1.0, 1.35, 1.35, 1.0, 1.8, 1.8, 1.0, 1.0, 1.35}.at(run * run % 13 % 11);
}

Story alone(int runs, const std::function<double(int)>& seconds, const std::string& toml = "") {
  Story story(toml);
  return story.timed("dns", runs, [&](int run) { return seconds(run) * story.jitter(0.02); });
}

// Shards dealt in name order; the first test of each pays 1.5 s. A test joins at run 20 and another at run 40.
Story sharded(const std::function<double(int run, int test)>& extra, int shards) {
  Story story;
  for (int run = 0; run < 60; ++run) {
    int index = 0;
    for (int test = 0; test < 20; ++test) {
      if ((test == 1 && run < 20) || (test == 0 && run < 40)) {
        continue;
      }
      const double seconds = (0.1 * (test % 7) + (index < shards ? 1.5 : 0) + extra(run, test)) * story.jitter(0.03);
      story.target(run, "net")
          .cases.push_back({.name = fmt::format("case{}", test),
                            .seconds = std::round(seconds * 10) / 10,
                            .shard = shards > 1 ? std::optional(1 + index % shards) : std::nullopt,
                            .status = Status::passed});
      ++index;
    }
  }
  return story;
}

}  // namespace

TEST_CASE("a large step is told in three runs, with its first bad run and commit range") {
  const std::vector<Alert> alerts = alone(30, [](int run) { return run < 20 ? 2 : 4; }).alerts();
  REQUIRE(alerts.size() == 1);
  const Finding& finding = alerts[0].findings.at(0);
  CHECK(finding.last_good_run->commit == "c19");
  CHECK(finding.first_run->commit == "c20");
  CHECK(finding.raised_run->id == "22");
  CHECK(*finding.evidence.before_seconds == doctest::Approx(2).epsilon(0.03));
  CHECK(*finding.evidence.after_seconds == doctest::Approx(4).epsilon(0.03));
}

TEST_CASE("a step is told as late as slower.confirm asks, however late that is") {
  CHECK(alone(
            50, [](int run) { return run < 20 ? 2 : 4; }, "[rules.slower]\nconfirm = 20")
            .findings() == Lines{"slower dns 20 raised 39"});
}

TEST_CASE("a step must pass both floors") {
  CHECK(alone(60, [](int run) { return run < 20 ? 10 : 11.5; }).findings().empty());
  CHECK(alone(60, [](int run) { return run < 20 ? 0.1 : 0.3; }).findings().empty());
  CHECK(alone(
            60, [](int run) { return run < 20 ? 0.1 : 0.3; }, "[rules.slower]\nmin_delta = '50ms'")
            .findings()
            .size() == 1);
  CHECK(alone(
            60, [](int run) { return run < 20 ? 2 : 3; }, "[[override]]\ntest = 'dns'\nslower.min_ratio = 2")
            .findings()
            .empty());
}

TEST_CASE("a test that took no time and now takes seconds is told") {
  CHECK(alone(20, [](int run) { return run < 12 ? 0 : 2; }).findings() == Lines{"slower dns 12 raised 14"});
}

TEST_CASE("spikes of one or two runs raise nothing") {
  CHECK(alone(80, [](int run) { return run % 17 == 11 || run == 50 || run == 51 ? 9 : 2; }).findings().empty());
}

TEST_CASE("two-level times raise nothing") {
  Story story;
  for (int i = 0; i < 10; ++i) {
    story.timed(fmt::format("cache{}", i), 150, [&](int) { return (story.chance(0.25) ? 4 : 2) * story.jitter(0.03); });
  }
  CHECK(story.findings().empty());
}

TEST_CASE("constant times, and times rounded to tenths or whole seconds, raise nothing") {
  Story story;
  story.timed("constant", 100, [](int) { return 1.5; });
  story.timed("tenths", 100, [&](int) { return std::round(0.5 * story.jitter(0.5)) / 10; });
  story.timed("whole", 100, [&](int) { return std::round(1.45 * story.jitter(0.05)); });
  CHECK(story.findings().empty());
}

TEST_CASE("machines of unequal speed raise nothing, and do not hide a step") {
  CHECK(fleet(120, [](int run, int, int) { return machine_of(run); }).findings().empty());
  const Lines found = fleet(60, [](int run, int target, int test) {
                        return machine_of(run) * (run >= 40 && target == 1 && test == 3 ? 1.4 : 1);
                      }).findings();
  CHECK(found == Lines{"slower case13 40 raised 42"});
}

TEST_CASE("a test that sleeps is not slower because the machines got faster") {
  CHECK(fleet(80, [](int run, int target, int test) { return run >= 40 && (target != 0 || test != 5) ? 0.5 : 1; })
            .findings()
            .empty());
}

TEST_CASE("a step lost in a test's own noise is found against the tests that share the noise") {
  Story noise;
  std::vector<double> disk(70);
  std::ranges::generate(disk, [&] { return noise.jitter(0.4); });
  const Lines found = fleet(70, [&](int run, int target, int test) {
                        return (test >= 5 ? disk[run] : 1) * (run >= 50 && target == 2 && test == 6 ? 1.4 : 1);
                      }).findings();
  REQUIRE(found.size() == 1);
  CHECK(found[0].starts_with("slower case26 "));
}

TEST_CASE("slow creep is found once") {
  const Lines found = fleet(200, [](int run, int target, int test) {
                        return target == 0 && test == 4 ? std::exp(0.004 * std::max(run - 40, 0)) : 1;
                      }).findings();
  REQUIRE(found.size() == 1);
  CHECK(found[0].starts_with("slower case04 "));
}

TEST_CASE("a whole target that slows is one finding, and so is the whole source") {
  CHECK(fleet(60, [](int run, int target, int) { return run >= 30 && target == 2 ? 1.5 : 1; }).findings() ==
        Lines{"slower t2 30 raised 32"});
  CHECK(fleet(60, [](int run, int, int) { return run >= 30 ? 1.5 : 1; }).findings() ==
        Lines{"slower the whole source 30 raised 32"});
}

TEST_CASE("a small or brief shift of a noisy fleet is not the whole source slowing") {
  CHECK(fleet(100, [](int run, int, int) { return machine_of(run) * (run >= 50 ? 1.1 : 1); }).findings().empty());
  CHECK(fleet(100, [](int run, int, int) { return run >= 50 && run < 55 ? 1.8 : machine_of(run); }).findings().empty());
}

TEST_CASE("a second step on top of an open one is told in the same alert") {
  const Story story = alone(60, [](int run) { return run < 20 ? 2 : run < 40 ? 4 : 8; });
  CHECK(story.findings() == Lines{"slower dns 20 raised 22", "slower dns 40 raised 42"});
  CHECK(story.alerts().size() == 1);
}

TEST_CASE("a slow-down resolves when the time is back, and a relapse is told") {
  CHECK(alone(60, [](int run) { return (run >= 20 && run < 35) || run >= 45 ? 4 : 2; }).findings() ==
        Lines{"slower dns 20 raised 22 recovered 37", "slower dns 45 raised 47"});
}

TEST_CASE("half a fix leaves the slow-down open") {
  CHECK(alone(60, [](int run) {
          return run < 20 ? 2 : run < 30 ? 8 : 3.5;
        }).findings() == Lines{"slower dns 20 raised 22"});
}

TEST_CASE("a test that got faster is held to its new time") {
  CHECK(alone(160, [](int run) { return run < 20 || run >= 150 ? 4 : 2; }).findings() ==
        Lines{"slower dns 150 raised 152"});
}

TEST_CASE("set-up costs that move when tests are dealt anew raise nothing, with shards or without") {
  CHECK(sharded([](int, int) { return 0; }, 4).findings().empty());
  Story removed;
  removed.timed("first", 20, [](int) { return 1.6; }).timed("second", 40, [](int run) { return run < 20 ? 0.2 : 1.7; });
  CHECK(removed.findings() == Lines{"missing first 20 raised 21"});
}

TEST_CASE("a cost that moves to a test when another is taken out of its shard raises nothing") {
  Story story;
  for (int run = 0; run < 40; ++run) {
    for (int test = run < 20 ? 0 : 1, index = 0; test < 12; ++test, ++index) {
      story.target(run, "net")
          .cases.push_back({.name = fmt::format("case{}", test),
                            .seconds = index < 3 ? 1.4 : 0.1,
                            .shard = 1 + index % 3,
                            .status = Status::passed});
    }
  }
  CHECK(story.findings() == Lines{"missing case0 20 raised 21"});
}

TEST_CASE("a real slow-down in a sharded target is found, even in the run that deals it anew") {
  CHECK(sharded([](int run, int test) { return test == 12 && run >= 30 ? 1.5 : 0; }, 4).findings() ==
        Lines{"slower case12 30 raised 32"});
  CHECK(sharded([](int run, int test) { return test == 12 && run >= 20 ? 6 : 0; }, 4).findings() ==
        Lines{"slower case12 20 raised 22"});
}

TEST_CASE("only fresh passes give times") {
  Story story = alone(30, [](int run) { return run < 20 ? 2 : 9; });
  for (int run = 20; run < 30; ++run) {
    story.target(run, "app").cases[0].cached = true;
  }
  CHECK(story.findings().empty());
}

TEST_CASE("benchmarks get a floor that fits their times") {
  Story story = alone(30, [](int run) { return run < 20 ? 40e-9 : 70e-9; });
  CHECK(story.findings().empty());
  for (int run = 0; run < 30; ++run) {
    story.target(run, "app").benchmark = true;
  }
  CHECK(story.findings() == Lines{"slower dns 20 raised 22"});
}

TEST_CASE("against a pinned run, a time is held to that run however slowly it rose") {
  const Lines found =
      alone(60, [](int run) { return run < 50 ? 2 * std::exp(0.01 * run) : 2; }, "baseline = '0'").findings();
  REQUIRE(found.size() == 1);
  CHECK(found[0].ends_with("recovered 52"));
}

TEST_CASE("a fix that leaves a test quicker than before resolves its slow-down at once") {
  CHECK(alone(50, [](int run) {
          return run < 20 ? 1 : run < 35 ? 3 : 0.3;
        }).findings() == Lines{"slower dns 20 raised 22 recovered 37"});
}

TEST_CASE("a second step that is undone resolves, and the first stays open") {
  CHECK(alone(60, [](int run) {
          return run < 30 ? 1 : run >= 42 && run < 50 ? 6 : 3;
        }).findings() == Lines{"slower dns 30 raised 32", "slower dns 42 raised 44 recovered 52"});
}

TEST_CASE("a step three runs after another is told too") {
  CHECK(alone(50, [](int run) { return run < 20 ? 1 : run < 23 ? 2 : 6; }).findings().size() == 2);
}

TEST_CASE("a step from one whole second to two is told in three runs") {
  CHECK(Story().timed("dns", 20, [](int run) { return run < 12 ? 1 : 2; }).findings() ==
        Lines{"slower dns 12 raised 14"});
}

TEST_CASE("when half of a target slows those tests are blamed, and when all of it does, the target") {
  const auto findings_when = [](int slowed) {
    Story story;
    for (int test = 0; test < 6; ++test) {
      story.timed(fmt::format("net/t{}", test), 30,
                  [&](int run) { return (run >= 20 && test < slowed ? 3 : 1) * story.jitter(0.02); });
    }
    return story.findings();
  };
  CHECK(findings_when(3) == Lines{"slower t0 20 raised 22", "slower t1 20 raised 22", "slower t2 20 raised 22"});
  CHECK(findings_when(6) == Lines{"slower net 20 raised 22"});
}

TEST_CASE("removing one test does not excuse another's slow-down") {
  Story story;
  story.timed("a", 30, [](int) { return 1.01; }).timed("b", 20, [](int) { return 5.01; }).timed("c", 30, [](int run) {
    return run < 20 ? 1.01 : 6.01;
  });
  CHECK(story.findings() == Lines{"missing b 20 raised 21", "slower c 20 raised 22"});
}

}  // namespace regressbot::testing
