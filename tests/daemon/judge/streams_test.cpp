// Runs as a real CI hands them in: by variant, overlapping and out of order.

#include <fmt/core.h>

#include "daemon/judge/arrival/build_numbers.h"
#include "daemon/judge/source_history.h"
#include "daemon/judge/source_view.h"
#include "store/alerts.h"
#include "store/names.h"
#include "store/sqlite/connection.h"
#include "tests/daemon/judge/judge_fixture.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using namespace std::chrono_literals;
using Expected = std::vector<std::string>;
using Outcome = daemon::Intake::Outcome;

constexpr daemon::WorkLimits no_work_under_the_lock{.under_lock = 0, .in_a_step = 1500};

Run build(int number, char dns, const std::string& variant = "") {
  Run run = net_run(dns, std::to_string(number));
  run.variant = variant;
  return run;
}

Run twenty_tests(int number, Status status, const std::string& variant) {
  Run run{.id = std::to_string(number), .variant = variant, .report = {.targets = {{.name = "app"}}}};
  for (int test = 0; test < 20; ++test) {
    run.report.targets[0].cases.push_back({.name = fmt::format("t{}", test), .status = status});
  }
  return run;
}

Run on_branch(Run run, const std::string& branch) {
  run.branch = branch;
  return run;
}

void take_builds(JudgeFixture& fixture, int first, int last, char dns, const std::string& variant = "") {
  for (int number = first; number <= last; ++number) {
    fixture.take(build(number, dns, variant));
  }
}

size_t later_builds(const std::string& id, const Expected& newest_first, size_t late_in_a_row = 0) {
  return daemon::count_later_builds(id, newest_first, late_in_a_row);
}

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

TEST_CASE("build numbers tell a late build from a counter that started again") {
  CHECK(later_builds("16", {"19", "18", "15"}) == 2);
  CHECK(later_builds("build-9", {"build-10", "build-8"}) == 1);
  CHECK(later_builds("1", {"2"}) == 1);
  CHECK(later_builds("9120004411", {"9125550000", "9110000007"}) == 1);
  CHECK(later_builds("2026-12-20", {"2026-12-21", "2026-12-19"}) == 1);
  CHECK(later_builds("20", {"19", "18"}) == 0);
  CHECK(later_builds("1", {"600", "599"}) == 0);
  CHECK(later_builds("2", {"1", "600", "599"}) == 0);
  CHECK(later_builds("4", {"601", "3", "2"}) == 0);
  CHECK(later_builds("3a81f0c", {"9a82f1c", "1a80f0c"}) == 0);
  CHECK(later_builds("1020", {"1999", "1019"}, 4) == 1);
  CHECK(later_builds("1025", {"1999", "1024"}, 5) == 0);
  CHECK(later_builds("9120004411", {"9125550000", "9110000007"}, 9) == 1);
  CHECK(later_builds("9120004411", {"9125550000"}) == 1);
  CHECK(later_builds("01-12-2026", {"30-11-2026", "02-11-2026", "01-11-2026"}) == 0);
  CHECK(later_builds("12~2", {"13", "11~2"}) == 1);
}

TEST_CASE_FIXTURE(JudgeFixture, "a slow older build raises nothing, even if all came in the same instant") {
  for (const int number : {13, 14, 15, 18, 19}) {
    judge.take(source(), build(number, 'P'));
  }
  CHECK(judge.take(source(), build(16, 'F')).outcome == Outcome::late);
  CHECK(judge.take(source(), build(17, 'F')).outcome == Outcome::late);
  CHECK(judge.take(source(), build(20, 'P')).outcome == Outcome::judged);
  CHECK(findings().empty());
  std::string order;
  daemon::SourceView view(config, source(), database);
  for (const RunKey key : view.timeline()) {
    order += view.run(key)->id + " ";
  }
  CHECK(order == "13 14 15 16 17 18 19 20 ");
}

TEST_CASE_FIXTURE(JudgeFixture, "a build counter that starts again does not silence the source") {
  take_builds(*this, 500, 505, 'P');
  take_builds(*this, 1, 3, 'P');
  CHECK(take(build(4, 'F')).outcome == Outcome::judged);
  CHECK(findings() == Expected{"failure dns 4"});
}

TEST_CASE_FIXTURE(JudgeFixture, "a counter that starts again may repeat its numbers, with other commits") {
  const auto take_commit = [&](int number, char dns, const std::string& commit) {
    Run run = net_run(dns, std::to_string(number), commit == "old" ? 1 : 1.01);
    run.commit = commit + std::to_string(number);
    return take(run).outcome;
  };
  for (const char* commit : {"old", "new"}) {
    for (int number = 1; number <= 4; ++number) {
      CHECK(take_commit(number, commit[0] == 'n' && number > 2 ? 'F' : 'P', commit) == Outcome::judged);
    }
  }
  CHECK(take_commit(2, 'P', "old") == Outcome::repeated);
  CHECK(take_commit(3, 'F', "new") == Outcome::repeated);
  CHECK(findings() == Expected{"failure dns 3~2"});
}

TEST_CASE_FIXTURE(JudgeFixture,
                  "an old build that is sent again under another spelling of its commit starts no new count") {
  const auto take_commit = [&](int number, char dns, const std::string& commit) {
    Run run = build(number, dns);
    run.commit = commit;
    return take(run).outcome;
  };
  take_commit(1, 'P', "0a1b2c3d4e5f");
  take_commit(2, 'F', "ffffffffffff");
  CHECK(take_commit(1, 'P', "ffffffffffff") == Outcome::repeated);
  CHECK_CONTAINS(error_of([&] { take_commit(1, 'R', "0A1B2C3"); }), "a new run needs a new id");
}

TEST_CASE_FIXTURE(JudgeFixture, "without commits, a new count is told from old builds that come again or trail") {
  const auto take_job = [&](int number, char dns, double seconds, const std::string& variant) {
    Run run = net_run(dns, fmt::format("build-{}", number), seconds);
    run.variant = variant;
    return take(run);
  };
  for (int number = 1; number <= 14; ++number) {
    take_job(number, 'P', 1, "linux");
    take_job(std::min(number, 13), 'P', 1, "mac");
  }
  CHECK(take_job(2, 'P', 1.01, "linux").run.id == "build-2~2");
  CHECK(take_job(14, 'P', 1, "mac").run.id == "build-14");
  CHECK(take_job(3, 'F', 1.01, "linux").run.id == "build-3~2");
  for (const int number : {3, 11, 12}) {
    CHECK(take_job(number, 'P', 1, "linux").outcome == Outcome::repeated);
  }
  CHECK(take_job(4, 'P', 1, "linux").run.id == "build-4~2");
  CHECK(findings() == Expected{"failure dns [linux] build-3~2"});
}

TEST_CASE("a late build that is older than all that retention kept is still late") {
  JudgeFixture fixture("type = 'push'\n[retention]\nruns = 3");
  take_builds(fixture, 1, 11, 'P');
  take_builds(fixture, 13, 30, 'P');
  fixture.judge.apply_retention(fixture.source());
  CHECK(fixture.take(build(12, 'F')).outcome == Outcome::late);
  CHECK(fixture.findings().empty());
}

TEST_CASE_FIXTURE(JudgeFixture, "a re-run that passes moves the start of a break on") {
  take_builds(*this, 1, 3, 'P');
  take_builds(*this, 4, 7, 'F');
  Run rerun = build(4, 'P');
  rerun.amends = true;
  take(rerun);
  CHECK(findings() == Expected{"failure dns 5"});
}

TEST_CASE("the job whose part has an older run judged hears of what that run shows") {
  JudgeFixture fixture("type = 'push'\nparts = 2");
  const auto take_part = [&](int number, const std::string& part, char dns) {
    Run run = build(number, dns);
    run.part = part;
    return fixture.take(run);
  };
  for (const int number : {1, 2}) {
    take_part(number, "a", 'P');
    take_part(number, "b", '-');
  }
  take_part(3, "a", 'F');
  take_part(4, "a", 'F');
  CHECK(take_part(4, "b", '-').changes == std::vector<AlertChange>{{AlertId{1}, Change::opened}});
}

TEST_CASE("a late run that shows a lasting break is told, and corrects where a known one began") {
  for (const daemon::WorkLimits limits : {daemon::WorkLimits{}, no_work_under_the_lock}) {
    JudgeFixture fixture("type = 'push'\n[rules.failure]\nconfirm = 2", limits);
    take_builds(fixture, 1, 12, 'P');
    fixture.take(build(16, 'F'));
    CHECK(fixture.take(build(15, 'F')).changes.size() == 1);
    fixture.take(build(14, 'F'));
    fixture.take(build(13, 'P'));
    CHECK(fixture.findings() == Expected{"failure dns 14"});
    CHECK(store::Alerts(fixture.database).list().at(0).findings[0].last_good_run->id == "13");
    CHECK(fixture.queued() == Expected{"opened 1"});
  }
}

TEST_CASE("a late run that holds a test's latest result is told with its error") {
  JudgeFixture fixture("type = 'push'\npartial = true");
  take_builds(fixture, 1, 3, 'P');
  fixture.take(build(5, '-'));
  Run late = build(4, 'F');
  late.report.targets[0].cases[1].message = "no such host";
  fixture.take(late);
  CHECK(store::Alerts(fixture.database).list().at(0).findings[0].evidence.error == "no such host");
}

TEST_CASE("a rebuild that is cut short is finished by the next sweeps, and its alert is not lost") {
  JudgeFixture fixture("type = 'push'", no_work_under_the_lock);
  take_builds(fixture, 1, 20, 'P');
  fixture.reconfigure("type = 'push'\n[rules.slower]\nmin_ratio = 1.1");
  std::stop_source stopped;
  stopped.request_stop();
  daemon::Judge(fixture.config, fixture.database, fixture.clock, stopped.get_token(), no_work_under_the_lock)
      .take(fixture.source(), build(21, 'F'));
  CHECK(fixture.findings().empty());
  int sweeps = 1;
  for (; !fixture.judge.sweep(fixture.source()); ++sweeps) {
    REQUIRE(sweeps < 20);
  }
  CHECK(sweeps > 2);
  CHECK(fixture.findings() == Expected{"failure dns 21"});
  CHECK(daemon::streams_to_review(fixture.config, fixture.source(), fixture.database).empty());
}

TEST_CASE("checkpoints are few, and one is never much further back than the late run that needs it") {
  JudgeFixture fixture;
  take_builds(fixture, 1, 300, 'P');
  std::vector<int64_t> distances;
  for (store::Query row = fixture.database.connection().query(
           "SELECT 300 - run FROM derived WHERE kind = 0 AND stream = 0 ORDER BY run DESC");
       row.next();) {
    distances.push_back(row.integer(0));
  }
  CHECK(distances.size() <= 16);
  distances.push_back(300);
  for (size_t i = 1; i < distances.size(); ++i) {
    CHECK(distances[i] <= 2 * distances[i - 1] + 1);
  }
}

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

TEST_CASE_FIXTURE(JudgeFixture, "main displaces the pull request that sent a source's first runs") {
  push(on_branch(build(1, 'P'), "add-regressbot"));
  push(on_branch(build(2, 'F'), "add-regressbot"));
  for (int number = 1; number <= 4; ++number) {
    CHECK(std::get<daemon::Intake>(push(on_branch(build(number, number == 4 ? 'F' : 'P'), "main"))).outcome ==
          Outcome::judged);
  }
  CHECK(std::holds_alternative<rules::BranchVerdict>(push(on_branch(build(5, 'P'), "add-regressbot"))));
  CHECK(findings() == Expected{"failure dns 2@add-regressbot superseded", "failure dns 4"});
}

TEST_CASE_FIXTURE(JudgeFixture, "a pull request's ref is never a source's own, and main does not displace develop") {
  CHECK(std::holds_alternative<rules::BranchVerdict>(push(on_branch(build(1, 'P'), "refs/pull/7/merge"))));
  CHECK(std::holds_alternative<daemon::Intake>(push(on_branch(build(2, 'P'), "develop"))));
  CHECK(std::holds_alternative<rules::BranchVerdict>(push(on_branch(build(3, 'P'), "main"))));
}

TEST_CASE("a pull request is displaced however the main branch is spelt, and however wide its matrix") {
  for (const char* main : {"develop", "origin/main", "refs/heads/master"}) {
    JudgeFixture fixture;
    for (int job = 0; job < 36; ++job) {
      fixture.push(on_branch(build(job + 1, 'P', fmt::format("v{}", job % 6)), "release-notes"));
    }
    CHECK(std::holds_alternative<daemon::Intake>(fixture.push(on_branch(build(40, 'P', "v0"), main))));
  }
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

TEST_CASE_FIXTURE(JudgeFixture, "a backlog is read whole before the database is locked, so a bad one stores nothing") {
  int read = 0;
  const auto next = [&] {
    CHECK_FALSE(database.connection().is_in_transaction());
    return std::optional(++read < 5 ? net_run('P') : Run{});
  };
  CHECK_CONTAINS(error_of([&] { judge.take_backlog(source(), next); }), "no test results");
  CHECK(store::Runs(database, "ci").count() == 0);
}

TEST_CASE_FIXTURE(JudgeFixture, "a backlog that was cut short is still told") {
  for (const char dns : {'P', 'P', 'F'}) {
    Run run = net_run(dns);
    run.historic = true;
    take(run);
  }
  CHECK_FALSE(judge.sweep(source()));
  clock.advance(5min);
  CHECK(judge.sweep(source()));
  CHECK(queued() == Expected{"summary"});
}

}  // namespace regressbot::testing
