// What the gate excuses, and what blocks.
#include <fmt/core.h>

#include "store/branch_runs.h"
#include "tests/daemon/judge/gate_fixture.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

const std::string flaky_record = "PPPPFPPPFPPPFPPFPPP";
const std::string wrong_total = "AssertionError: the total is wrong";

Run based_on(int commit, Run run) {
  run.proposal.base = GateFixture::commit_of(commit);
  return run;
}

Run as_job(Run run, const std::string& id, int attempt, const std::string& part = "") {
  run.id = id;
  run.attempt = attempt;
  run.amends = attempt > 1;
  run.part = part;
  return run;
}

}  // namespace

TEST_CASE_FIXTURE(GateFixture, "a flaky test is excused only for an error that it has flaked with") {
  main_runs(flaky_record);
  CHECK(outline(on_pull(1, app_run())) == "green");
  CHECK(outline(on_pull(2, app_run({{7, "TimeoutError: no answer on port 6100"}}))) == "flaky t7");
  CHECK(outline(on_pull(3, app_run({{7, time_out}, {3, time_out}}))) == "blocks t3, flaky t7");
  const GateVerdict verdict = on_pull(4, app_run({{7, wrong_total}}));
  CHECK(verdict.blocking.items.at(0).reason == "It is flaky, but has not flaked with this error before.");
  CHECK(verdict.blocking.items.at(0).error == wrong_total);
}

TEST_CASE_FIXTURE(GateFixture, "digits in an exception's type and in an HTTP status tell errors apart") {
  main_runs(flaky_record, 7, "psycopg2.errors.DeadlockDetected: the query 17 did not work");
  main_runs(flaky_record, 8, "expected status 200, got 503");
  CHECK(outline(on_pull(1, app_run({{7, "psycopg2.errors.DeadlockDetected: the query 4 did not work"}}))) ==
        "flaky t7");
  CHECK(outline(on_pull(2, app_run({{7, "psycopg2.errors.UndefinedColumn: the query 17 did not work"}}))) ==
        "blocks t7");
  CHECK(outline(on_pull(3, app_run({{8, "expected status 200, got 404"}}))) == "blocks t8");
}

TEST_CASE_FIXTURE(GateFixture, "an excused failure does not explain a time-out or a session that was cut short") {
  main_runs(flaky_record);
  const Run run = app_run({{7, time_out}});
  CHECK(on_pull(1, run, 0, {.exit_status = 2}).passed());
  CHECK_FALSE(on_pull(2, run, 0, {.exit_status = 124}).passed());
  CHECK_FALSE(on_pull(3, run, 0, {.exit_status = 2, .status_of_failures = 1}).passed());
}

TEST_CASE_FIXTURE(GateFixture, "a test that fails once when main's commit is run again is flaky") {
  main_runs("PPP");
  Run again = app_run({{7, time_out}});
  again.commit = commit_of(3);
  on_main(again);
  main_runs("P");
  CHECK(quarantined() == std::vector<std::string>{"t7"});
}

TEST_CASE_FIXTURE(GateFixture, "the parts of a pull request's run block if together they lack many tests") {
  main_runs("PPP");
  reconfigure(std::string(main_only) + "parts = 2\n");
  const auto passes = [&](int pull, int tests, const GateOptions& options) {
    for (const char* part : {"1", "2"}) {
      CHECK(on_pull(pull, as_job(app_run({}, tests), "9", 1, part), 100 + pull, options).passed());
    }
    return daemon::check_of_pull_request(source(), database, pull)->verdict.passed();
  };
  CHECK(passes(1, 9, {}));
  CHECK_FALSE(passes(2, 8, {}));
  CHECK(passes(3, 1, {.allows_missing = true}));
}

TEST_CASE_FIXTURE(GateFixture, "errors whose first line says little are told apart by the next") {
  main_runs(flaky_record, 7, "cart.cc:12\nExpected equality of these values:\n  sync.tries\n  3");
  CHECK(outline(on_pull(1, app_run({{7, "cart.cc:14\nExpected equality of these values:\n  sync.tries\n  5"}}))) ==
        "flaky t7");
  CHECK(outline(on_pull(2, app_run({{7, "cart.cc:12\nExpected equality of these values:\n  cart.total\n  3"}}))) ==
        "blocks t7");
}

TEST_CASE_FIXTURE(GateFixture, "the error of a flaky test's real break is no excuse once that is fixed") {
  main_runs(flaky_record);
  main_runs("FFFFPP", 7, wrong_total);
  CHECK(outline(on_pull(1, app_run({{7, wrong_total}}))) == "blocks t7");
  CHECK(outline(on_pull(2, app_run({{7, time_out}}))) == "flaky t7");
}

TEST_CASE_FIXTURE(GateFixture, "a change that makes a flaky test fail every time is stopped") {
  main_runs(flaky_record);
  for (int push = 0; push < 5; ++push) {
    CHECK(on_pull(1, app_run({{7, time_out}})).passed());
  }
  CHECK_CONTAINS(on_pull(1, app_run({{7, time_out}})).blocking.items.at(0).reason,
                 "6 failures in a row on this branch");
  CHECK(on_pull(2, app_run({{7, time_out}})).passed());
}

TEST_CASE_FIXTURE(GateFixture, "without history a failure blocks, on a pull request, on main and in ingest's verdict") {
  const GateVerdict verdict = on_pull(1, app_run({{3, wrong_total}}));
  CHECK(verdict.blocking.items.at(0).reason == "There is no history to excuse it.");
  CHECK_CONTAINS(verdict.warnings.at(0), "has no runs of its own branch");
  Run compared = app_run({{3, wrong_total}});
  compared.branch = "topic";
  CHECK(std::get<rules::BranchVerdict>(push(compared)).alerts.size() == 1);
  CHECK(outline(on_main(app_run({{3, wrong_total}}))) == "blocks t3");
}

TEST_CASE_FIXTURE(GateFixture,
                  "ingest's verdict sets a flaky test aside only for its known error, and stores nothing") {
  main_runs(flaky_record);
  const auto blocking_with = [&](const std::string& error) {
    Run run = app_run({{7, error}});
    run.branch = "topic";
    return std::get<rules::BranchVerdict>(push(run)).alerts.size();
  };
  CHECK(blocking_with(time_out) == 0);
  CHECK(blocking_with(wrong_total) == 1);
  main_runs("F");
  CHECK(blocking_with(wrong_total) == 1);
  CHECK(store::BranchRuns(database, "ci").of_branch({.branch = "topic"}).empty());
}

TEST_CASE_FIXTURE(GateFixture, "a failure that the base has in the same way is not the author's") {
  main_runs("PPPPPPFFFPPP", 3, wrong_total);
  CHECK(outline(on_pull(1, based_on(8, app_run({{3, wrong_total}})))) == "base t3");
  CHECK(outline(on_pull(2, based_on(8, app_run({{3, time_out}})))) == "blocks t3");
  CHECK(outline(on_pull(3, based_on(11, app_run({{3, wrong_total}})))) == "blocks t3");
  CHECK(outline(on_pull(4, app_run({{3, wrong_total}}))) == "blocks t3");

  Run abbreviated = app_run({{3, wrong_total}});
  abbreviated.proposal.base = commit_of(8).substr(0, 7);
  CHECK(outline(on_pull(5, abbreviated)) == "base t3");
}

TEST_CASE_FIXTURE(GateFixture, "where the base has no run, the latest stands in and the verdict says so") {
  main_runs("PPPPFF", 3, wrong_total);
  const GateVerdict verdict = on_pull(1, based_on(999, app_run({{3, wrong_total}})));
  CHECK(outline(verdict) == "base t3");
  CHECK_CONTAINS(verdict.warnings.at(0), "has no run of the base");
}

TEST_CASE_FIXTURE(GateFixture, "a change that is stacked on another inherits its failure, but never its own") {
  main_runs("PPPP");
  on_pull(1, app_run({{3, wrong_total}}), 500);
  CHECK(outline(on_pull(2, based_on(500, app_run({{3, wrong_total}})))) == "base t3");
  CHECK(outline(on_pull(1, based_on(500, app_run({{3, wrong_total}})))) == "blocks t3");
}

TEST_CASE_FIXTURE(GateFixture, "main takes the run in, and stays red for as long as the test fails") {
  main_runs("PPPPPP");
  for (int run = 0; run < 4; ++run) {
    const GateVerdict verdict = on_main(app_run({{3, wrong_total}}));
    CHECK(outline(verdict) == "blocks t3");
    CHECK(verdict.outcome == "judged");
  }
  CHECK(open_titles() == std::vector<std::string>{"t3 is failing"});
  CHECK(outline(on_main(app_run())) == "green");
}

TEST_CASE_FIXTURE(GateFixture, "a pull request from a fork's main is never main") {
  main_runs("PPP");
  const std::string history = exported();
  Run run = app_run({{3, wrong_total}});
  run.branch = "main";
  CHECK(on_pull(1, run).outcome == "branch");
  CHECK(exported() == history);
  CHECK(open_titles().empty());
}

TEST_CASE_FIXTURE(GateFixture, "a run that lacks a fifth of the usual tests blocks, unless it need not have them") {
  main_runs("PPPPPP");
  CHECK(on_pull(1, app_run({}, 17)).passed());
  CHECK_CONTAINS(on_pull(2, app_run({}, 16)).blocking.items.at(0).reason, "lacks 4 of the usual 20 tests, such as t16");
  CHECK(on_pull(3, app_run({}, 6), 0, {.allows_missing = true}).passed());
  CHECK(outline(on_pull(4, as_job(app_run({}, 6), "90", 1, "2"))) == "green");
  CHECK(outline(on_pull(5, as_job(app_run({}, 6), "91", 2))) == "blocks run");
  CHECK(outline(on_main(app_run({}, 6))) == "blocks run");
  CHECK(outline(on_main(app_run({}, 6))) == "blocks run");
  reconfigure(std::string(main_only) + "partial = true");
  CHECK(outline(on_pull(6, app_run({}, 6))) == "green");
}

TEST_CASE_FIXTURE(GateFixture, "tests that the base lacks, or that were only renamed, are not lacking") {
  main_runs("PPPPPP");
  for (int run = 0; run < 6; ++run) {
    on_main(app_run({}, 40));
  }
  CHECK(on_pull(1, based_on(6, app_run())).passed());
  CHECK_FALSE(on_pull(2, app_run()).passed());
  Run moved = app_run({}, 40);
  moved.report.targets[0].name = "application";
  CHECK(on_pull(3, moved).passed());
}

TEST_CASE_FIXTURE(GateFixture, "a whole run that lacks one of its usual variants blocks") {
  const auto on = [](const std::vector<std::string>& variants) {
    Run run;
    for (const std::string& variant : variants) {
      run.report.targets.push_back(app_run().report.targets[0]);
      run.report.targets.back().variant = variant;
    }
    return run;
  };
  on_main(on({"linux", "mac"}));
  CHECK(on_pull(1, on({"linux", "mac"})).passed());
  CHECK(on_pull(2, on({"linux"})).blocking.items.at(0).subject.variant == "mac");
}

TEST_CASE_FIXTURE(GateFixture, "a command's failure must be explained by a test, and a signal never is") {
  main_runs(flaky_record);
  CHECK(outline(on_pull(1, app_run({{7, time_out}}), 0, {.exit_status = 1})) == "flaky t7");
  CHECK(outline(on_pull(2, app_run(), 0, {.exit_status = 7})) == "blocks run");
  CHECK(outline(on_pull(3, app_run({{7, time_out}}), 0, {.exit_status = 137})) == "blocks run, flaky t7");
  CHECK(outline(on_pull(4, {.breakage = "no new report"})) == "blocks run");
  Run unreadable = app_run();
  unreadable.report.unread = "shard-2.xml: it ends too soon";
  unreadable.report.complete = false;
  CHECK(outline(on_pull(5, unreadable)) == "blocks run");
  CHECK(outline(on_main({.breakage = "no new report"})) == "blocks run");
  CHECK(open_titles().front() == "ci: the run broke");
}

TEST_CASE_FIXTURE(GateFixture, "slow-downs, new skips and new flakes are shown, and block only on request") {
  main_runs("PPPPPPPPPP");
  Run run = app_run({{2, "skip"}, {4, "retry: " + time_out}});
  run.report.targets[0].cases[5].seconds = 3;
  const GateVerdict verdict = on_pull(1, run);
  CHECK(outline(verdict) == "noted flaky t4, noted skipped t2, noted slower t5");
  CHECK(verdict.noted.items.at(2).reason == "It is 3.0× slower: 3 s, up from 1 s.");
  CHECK(outline(on_pull(1, run, 0, {.fail_on = {Kind::slower}})) == "blocks t5, noted flaky t4, noted skipped t2");
  CHECK(outline(on_main(app_run({{2, "skip"}}), {.fail_on = {Kind::skipped}})) == "blocks t2");
}

TEST_CASE_FIXTURE(GateFixture, "a small slow-down is shown, on a quick machine as on a slow one") {
  const auto run_at = [](double pace, double seconds_of_t5) {
    Run run = app_run();
    for (Case& each : run.report.targets[0].cases) {
      each.seconds = 4 * pace;
    }
    run.report.targets[0].cases[5].seconds = seconds_of_t5;
    return run;
  };
  bool sleeps = false;
  SUBCASE("the test keeps pace with the machine") { sleeps = false; }
  SUBCASE("the test sleeps") { sleeps = true; }
  for (int run = 0; run < 80; ++run) {
    const double pace = 1 + 0.2 * (run % 3 - 1);
    on_main(run_at(pace, sleeps ? 4 : 4 * pace));
  }
  int pull = 0;
  for (const double pace : {0.9, 1.0, 1.2}) {
    CAPTURE(pace);
    const double usual = sleeps ? 4 : 4 * pace;
    CHECK(outline(on_pull(++pull, run_at(pace, 1.3 * usual))) == "noted slower t5");
    CHECK(outline(on_pull(++pull, run_at(pace, 1.1 * usual))) == "green");
  }
}

TEST_CASE_FIXTURE(GateFixture, "a re-run of some tests cannot hide a failure by leaving its test out") {
  main_runs("PPPP");
  for (const int pull : {1, 0}) {
    const auto judge_try = [&](Run run, bool amends) {
      run.id = "90";
      run.amends = amends;
      run.commit = commit_of(90);
      return outline(pull == 0 ? on_main(run) : on_pull(pull, run, 90));
    };
    CHECK(judge_try(app_run({{1, time_out}, {9, wrong_total}}), false) == "blocks t1, blocks t9");
    CHECK(judge_try(app_run({}, 3), true).starts_with("blocks t9"));
  }
}

TEST_CASE_FIXTURE(GateFixture, "a pull request stands as the last try of each job of its latest commit") {
  reconfigure(std::string(main_only) + "parts = 2");
  const auto standing = [&] {
    const PullRequestCheck check = daemon::check_of_pull_request(source(), database, 1).value();
    return fmt::format("{} {} awaits {}", check.commit.substr(5, 2), outline(check.verdict), check.parts_awaited);
  };
  on_pull(1, as_job(app_run({{3, wrong_total}}), "10", 1, "a"), 0x10);
  on_pull(1, as_job(app_run(), "10", 1, "b"), 0x10);
  CHECK(standing() == "10 blocks t3 awaits 0");
  on_pull(1, as_job(app_run(), "12", 1, "a"), 0x12);
  CHECK(standing() == "12 green awaits 1");
  on_pull(1, as_job(app_run({{4, wrong_total}}), "11", 1, "b"), 0x11);  // an older commit's, which ended late
  CHECK(standing() == "12 green awaits 1");
  on_pull(1, as_job(app_run({{5, wrong_total}}), "12", 1, "b"), 0x12);
  CHECK(standing() == "12 blocks t5 awaits 0");
  on_pull(1, as_job(app_run(), "12", 2, "b"), 0x12);
  CHECK(standing() == "12 noted flaky t5 awaits 0");
}

TEST_CASE_FIXTURE(GateFixture, "a job that passes does not hide one beside it that failed") {
  on_pull(1, as_job(app_run({{3, wrong_total}}), "10", 1), 10);
  CHECK_CONTAINS(on_pull(1, as_job(app_run(), "10", 1), 10).warnings.back(), "its own --variant or --part");
  CHECK(outline(daemon::check_of_pull_request(source(), database, 1)->verdict) == "blocks t3");
}

TEST_CASE_FIXTURE(GateFixture, "a run without an id that is sent twice is stored once") {
  Run run = app_run();
  run.upload_key = "first";
  CHECK(std::get<daemon::Intake>(push(run)).run.id == "1");
  CHECK(std::get<daemon::Intake>(push(run)).outcome == daemon::Intake::Outcome::repeated);
  run.upload_key = "second";
  CHECK(std::get<daemon::Intake>(push(run)).run.id == "2");
}

TEST_CASE_FIXTURE(GateFixture, "runs of other branches have a retention of their own") {
  reconfigure(std::string(main_only) + "[retention]\nbranches = '2d'");
  main_runs("PPP");
  const std::string history = exported();
  on_pull(1, app_run());
  clock.advance(std::chrono::days(3));
  on_pull(2, app_run());
  judge.apply_retention(source());
  CHECK_FALSE(daemon::check_of_pull_request(source(), database, 1));
  CHECK(daemon::check_of_pull_request(source(), database, 2));
  CHECK(exported() == history);
}

}  // namespace regressbot::testing
