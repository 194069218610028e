// What must outlast the dropping of old runs and a change of settings.

#include <fmt/core.h>

#include "store/alerts.h"
#include "store/names.h"
#include "tests/daemon/judge/judge_fixture.h"
#include "tests/daemon/judge/numbered_builds.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using Expected = std::vector<std::string>;
using Outcome = daemon::Intake::Outcome;

}  // namespace

TEST_CASE("what was accepted stays accepted through a late run, retention and a change of settings") {
  const std::string settings = "type = 'push'\nbaseline = '2'\n[retention]\nruns = 4\n";
  for (const char trouble : {'F', 'S', '-'}) {
    JudgeFixture fixture(settings);
    take_builds(fixture, 1, 9, 'P');
    take_builds(fixture, 11, 14, trouble);
    fixture.judge.accept(AlertId{1}, "", "alice");
    fixture.take(build(10, trouble));
    take_builds(fixture, 15, 22, trouble);
    CHECK(fixture.judge.apply_retention(fixture.source()) == 17);
    fixture.reconfigure(settings + "[rules.slower]\nmin_ratio = 1.1");
    take_builds(fixture, 23, 26, trouble);
    CHECK(fixture.queued() == Expected{"opened 1", "resolved 1"});
    take_builds(fixture, 27, 40, 'P');
    take_builds(fixture, 41, 52, trouble);
    CHECK(fixture.open_titles().size() == 1);
  }
}

TEST_CASE("an accepted failure stays accepted when the oldest run that is kept left the test out") {
  const std::string settings = "type = 'push'\npartial = true\n[retention]\nruns = 4\n";
  JudgeFixture fixture(settings);
  fixture.take_runs("PPPFF");
  fixture.judge.accept(AlertId{1}, "", "alice");
  fixture.take_runs("FFFF-FFF");
  fixture.judge.apply_retention(fixture.source());
  fixture.reconfigure(settings + "[rules.slower]\nmin_ratio = 1.1");
  fixture.take_runs("FF");
  CHECK(fixture.open_titles().empty());
  fixture.take_runs("PPFFF");
  CHECK(fixture.open_titles() == Expected{"dns is failing"});
}

TEST_CASE("an accepted run stays accepted when new settings make it an outage, or no longer one") {
  for (const auto& [before, after] : {std::pair(10, 50), std::pair(50, 10)}) {
    JudgeFixture fixture(fmt::format("type = 'push'\n[rules.outage]\nmin_tests = {}", before));
    for (int number = 1; number <= 4; ++number) {
      fixture.take(twenty_tests(number, number == 4 ? Status::failed : Status::passed, ""));
    }
    fixture.judge.accept(AlertId{1}, "", "alice");
    fixture.reconfigure(fmt::format("type = 'push'\n[rules.outage]\nmin_tests = {}", after));
    fixture.judge.catch_up(fixture.source());
    CHECK(fixture.queued() == Expected{"opened 1", "resolved 1"});
  }
}

TEST_CASE("an accepted flake stays accepted under its new name, once the run that renamed it is gone") {
  const std::string settings = "type = 'push'\n[retention]\nruns = 4\n";
  JudgeFixture fixture(settings);
  fixture.take_runs("PRRR");
  fixture.judge.accept(AlertId{1}, "", "alice");
  for (int run = 0; run < 14; ++run) {
    if (run == 8) {
      fixture.judge.apply_retention(fixture.source());
      fixture.reconfigure(settings + "[rules.slower]\nmin_ratio = 1.1");
    }
    Run renamed = net_run('R');
    renamed.report.targets[0].cases[1].name = "dns lookup";
    fixture.take(renamed);
  }
  CHECK(fixture.open_titles().empty());
}

TEST_CASE("retention drops the names that no run has, and keeps those that alerts need") {
  JudgeFixture fixture("type = 'push'\n[retention]\nruns = 3");
  const auto with_new_names = [](int number) {
    Run run = build(number, number < 26 ? 'P' : '-');
    for (int test = 0; test < 20 && number > 1; ++test) {
      run.report.targets[0].cases.push_back(
          {.name = fmt::format("case[{}]", 20 * number + test), .status = Status::passed});
    }
    return run;
  };
  for (int number = 1; number <= 90; ++number) {
    fixture.take(with_new_names(number));
    if (number == 27) {
      fixture.judge.accept(AlertId{1}, "", "alice");
    }
    fixture.judge.apply_retention(fixture.source());
  }
  const store::Transaction snapshot(fixture.database);
  const Catalog catalog = store::Names(fixture.database, "ci").load();
  CHECK(catalog.ids().size() == 4 + 3 * 20);
  CHECK(catalog.find({.target = "net", .test = "dns"}) != no_test);
  CHECK(fixture.findings() == Expected{"missing dns 26 accepted"});
}

TEST_CASE("a run whose names were dropped is still known when it is sent again") {
  JudgeFixture fixture("type = 'push'\npartial = true\n[retention]\nruns = 2");
  fixture.take(twenty_tests(1, Status::passed, ""));
  take_builds(fixture, 2, 5, 'P');
  fixture.judge.apply_retention(fixture.source());
  CHECK(fixture.take(twenty_tests(1, Status::passed, "")).outcome == Outcome::repeated);
}

TEST_CASE("a variant that seldom reports keeps its own runs") {
  JudgeFixture fixture("type = 'push'\n[retention]\nruns = 3");
  take_builds(fixture, 1, 2, 'P', "weekly");
  take_builds(fixture, 1, 9, 'P', "linux");
  CHECK(fixture.judge.apply_retention(fixture.source()) == 4);
  fixture.take(build(9, 'F', "weekly"));
  CHECK(store::Alerts(fixture.database).list().at(0).findings[0].last_good_run->id == "2");
}

}  // namespace regressbot::testing
