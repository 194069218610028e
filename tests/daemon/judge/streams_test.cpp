// Variants, each of which reports at its own pace.

#include "store/alerts.h"
#include "tests/daemon/judge/judge_fixture.h"
#include "tests/daemon/judge/numbered_builds.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using namespace std::chrono_literals;
using Expected = std::vector<std::string>;
using Outcome = daemon::Intake::Outcome;

}  // namespace

TEST_CASE_FIXTURE(JudgeFixture, "a variant that trails is judged, and is not taken for silent") {
  for (int number = 1; number <= 40; ++number) {
    take(build(number, 'P', "linux"));
    if (number > 12) {
      CHECK(take(build(number - 12, number > 35 ? 'F' : 'P', "windows")).outcome == Outcome::judged);
    }
    judge.sweep(source());
  }
  CHECK(findings() == Expected{"failure dns [windows] 24"});
}

TEST_CASE_FIXTURE(JudgeFixture, "variants that count their builds apart are each judged in their own order") {
  for (int number = 1; number <= 12; ++number) {
    CHECK(take(build(number + 4, 'P', "linux")).outcome == Outcome::judged);
    CHECK(take(build(number, number > 10 ? 'F' : 'P', "mac")).outcome == Outcome::judged);
  }
  CHECK(findings() == Expected{"failure dns [mac] 11"});
}

TEST_CASE_FIXTURE(JudgeFixture, "one test that fails on three variants is one alert") {
  for (int number = 1; number <= 4; ++number) {
    for (const char* variant : {"linux", "mac", "windows"}) {
      take(build(number, number == 4 ? 'F' : 'P', variant));
    }
  }
  CHECK(open_titles() == Expected{"dns is failing on 3 variants"});
}

TEST_CASE_FIXTURE(JudgeFixture, "an outage ends only when its own variant is well") {
  for (int number = 1; number <= 4; ++number) {
    take(twenty_tests(number, Status::passed, "linux"));
    take(twenty_tests(number, number == 4 ? Status::failed : Status::passed, "windows"));
  }
  take(twenty_tests(5, Status::passed, "linux"));
  CHECK(open_titles() == Expected{"ci: 20 tests failed at once on windows"});
  Run few = twenty_tests(5, Status::passed, "windows");
  few.report.targets[0].cases.resize(2);
  few.report.targets[0].complete = false;
  take(few);
  CHECK(open_titles().size() == 1);
  take(twenty_tests(6, Status::passed, "windows"));
  CHECK(findings() == Expected{"outage all of windows 4 recovered"});
}

TEST_CASE_FIXTURE(JudgeFixture, "a variant that stops is told once, until it is back or that is accepted") {
  const auto take_both = [&](int first, int last, bool with_mac) {
    for (int number = first; number <= last; ++number) {
      take(build(number, 'P', "linux"));
      if (with_mac) {
        take(build(number, 'P', "mac"));
      }
      judge.sweep(source());
    }
  };
  take_both(1, 5, true);
  take_both(6, 12, false);
  CHECK(open_titles().empty());
  take_both(13, 20, false);
  CHECK(open_titles() == Expected{"ci: tests have stopped reporting on mac"});
  take_both(21, 80, true);
  take_both(81, 90, false);
  judge.accept(AlertId{2}, "we no longer build for it", "alice");
  take_both(91, 110, false);
  CHECK(queued() == Expected{"opened 1", "resolved 1", "opened 2", "resolved 2"});
}

TEST_CASE_FIXTURE(JudgeFixture, "a variant that reports weekly is silent only when it misses its weeks") {
  int number = 0;
  const auto a_week = [&](int runs, bool with_fuzzing) {
    for (int run = 0; run < runs; ++run) {
      clock.advance(24h * 7 / runs - 1h);
      take(build(++number, 'P', "linux"));
      judge.sweep(source());
    }
    if (with_fuzzing) {
      judge.take(source(), build(number, 'P', "fuzz"));
    }
  };
  for (const int runs : {7, 7, 7, 7, 40, 7}) {
    a_week(runs, true);
  }
  CHECK(findings().empty());
  for (int week = 0; week < 4; ++week) {
    a_week(40, false);
  }
  CHECK(open_titles() == Expected{"ci: tests have stopped reporting on fuzz"});
}

TEST_CASE("the silence of a source is an alert of its own, beside that of one variant") {
  JudgeFixture fixture("type = 'push'\n[rules.stale]\nafter = '2d'");
  for (int number = 1; number <= 20; ++number) {
    fixture.take(build(number, 'P', "linux"));
    fixture.take(build(std::min(number, 5), 'P', "mac"));
  }
  fixture.judge.sweep(fixture.source());
  fixture.clock.advance(72h);
  fixture.judge.sweep(fixture.source());
  CHECK(fixture.queued() == Expected{"opened 1", "opened 2"});
}

TEST_CASE("a variant that stops is told once where the source counts its parts") {
  JudgeFixture fixture("type = 'push'\nparts = 2");
  for (int number = 1; number <= 25; ++number) {
    fixture.take(build(number, 'P', "linux"));
    fixture.take(build(std::min(number, 5), 'P', "mac"));
    fixture.judge.sweep(fixture.source());
  }
  CHECK(fixture.open_titles() == Expected{"ci: 1 part of the run never arrived"});
}

TEST_CASE_FIXTURE(JudgeFixture, "a burst of commits does not make a slow variant silent") {
  for (int number = 1; number <= 20; ++number) {
    clock.advance(number <= 8 ? 20min : 1min);
    judge.take(source(), build(number, 'P', "linux"));
    judge.take(source(), build(std::min(number, 8), 'P', "mac"));
    CHECK_FALSE(judge.sweep(source()));
  }
}

TEST_CASE_FIXTURE(JudgeFixture, "a title names only the variants that still have the trouble") {
  for (int number = 1; number <= 6; ++number) {
    take(build(number, number > 3 ? 'F' : 'P', "linux"));
    take(build(number, number == 4 ? 'F' : 'P', "mac"));
  }
  CHECK(open_titles() == Expected{"dns is failing on linux"});
}

TEST_CASE_FIXTURE(JudgeFixture, "the earliest finding is found without reading the others") {
  for (int number = 1; number <= 6; ++number) {
    take(build(number, number > 4 ? 'F' : 'P', "linux"));
  }
  for (int number = 1; number <= 3; ++number) {
    take(build(number, number > 2 ? 'F' : 'P', "mac"));
  }
  store::Alerts alerts(database);
  CHECK(alerts.find_earliest(alerts.find(AlertId{1}, 1).value()).first_run->id == "3");
}

TEST_CASE("a variant can be given its own limit of silence") {
  JudgeFixture fixture("type = 'push'\n[[override]]\nvariant = 'mac'\nstale.after = '3h'");
  fixture.take(build(1, 'P', "mac"));
  take_builds(fixture, 1, 3, 'P', "linux");
  CHECK_FALSE(fixture.judge.sweep(fixture.source()));
  fixture.take(build(4, 'P', "linux"));
  CHECK(fixture.judge.sweep(fixture.source()));
}

}  // namespace regressbot::testing
