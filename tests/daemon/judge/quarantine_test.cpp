// Who enters the quarantine, and when they leave.
#include "daemon/judge/gate/quarantine.h"

#include "tests/daemon/judge/gate_fixture.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using Names = std::vector<std::string>;

const std::string four_flakes = "PPPPFPPPFPPPFPPFPPP";

std::string story_of(GateFixture& gate, const std::string& test) {
  const rules::Quarantine quarantine = daemon::load_quarantine(gate.database, "ci", gate.clock.now());
  const QuarantineEntry* entry = quarantine.latest_for({"", "app", test});
  return entry == nullptr ? "" : describe_quarantine(*entry, gate.clock.now());
}

// The commit fails the test, and passes it when it is run again.
void flake_on(GateFixture& gate, int pull, int commit, const Troubles& troubles = {{7, time_out}}) {
  gate.on_pull(pull, app_run(troubles), commit);
  gate.on_pull(pull, app_run(), commit);
}

}  // namespace

TEST_CASE_FIXTURE(GateFixture, "a test is in quarantine while it is flaky, and its alert outlasts that") {
  main_runs(four_flakes);
  CHECK(quarantined() == Names{"t7"});
  main_runs(std::string(47, 'P'));
  CHECK(quarantined() == Names{"t7"});
  main_runs("P");
  CHECK(quarantined().empty());
  CHECK_CONTAINS(story_of(*this, "t7"), "it passed 50 runs in a row");
  CHECK(open_titles() == Names{"t7 is flaky"});
  CHECK(outline(on_pull(1, app_run({{7, time_out}}))) == "blocks t7");
  main_runs("FP");
  CHECK(quarantined() == Names{"t7"});
}

TEST_CASE_FIXTURE(GateFixture, "one fluke is not flaky, nor are two with different errors") {
  main_runs("PPPPFPPP");
  main_runs("FPPP", 7, "AssertionError: the total is wrong");
  CHECK(quarantined().empty());
  main_runs("FPPPFPPP", 8);
  CHECK(quarantined() == Names{"t8"});
}

TEST_CASE_FIXTURE(GateFixture, "on main, one commit that fails and passes is enough") {
  main_runs("PPPP");
  CHECK(outline(on_main(app_run({{7, time_out}}))) == "blocks t7");
  Run again = app_run();
  again.id = "5";
  again.amends = true;
  again.attempt = 2;
  CHECK(on_main(again).passed());
  CHECK(outline(on_main(app_run({{7, time_out}}))) == "flaky t7");
}

TEST_CASE_FIXTURE(GateFixture, "a flaky test that breaks for good leaves the quarantine, turns main red and is told") {
  main_runs(four_flakes);
  for (int run = 0; run < 5; ++run) {
    CHECK(on_main(app_run({{7, time_out}})).passed());
  }
  CHECK(outline(on_main(app_run({{7, time_out}}))) == "blocks t7");
  CHECK_CONTAINS(story_of(*this, "t7"), "it failed 6 times in a row, which is a break");
  main_runs("F");
  CHECK(open_titles().front() == "t7 is failing");
  CHECK(outline(on_pull(1, app_run({{7, time_out}}))) == "base t7");
}

TEST_CASE_FIXTURE(GateFixture, "it takes two branches to call a test flaky") {
  main_runs("PPPPPP");
  flake_on(*this, 1, 101);
  flake_on(*this, 1, 102);
  flake_on(*this, 2, 102);  // the same commit again
  CHECK(quarantined().empty());
  flake_on(*this, 3, 103);
  CHECK(quarantined() == Names{"t7"});
  CHECK_CONTAINS(story_of(*this, "t7"), "it both failed and passed on one commit, in #1 and in #3");
  CHECK(outline(on_pull(4, app_run({{7, time_out}}))) == "flaky t7");
  main_runs(std::string(50, 'P'));
  CHECK(quarantined().empty());
  flake_on(*this, 5, 105);
  CHECK(quarantined().empty());
}

TEST_CASE_FIXTURE(GateFixture, "a failure that the next commit fixes is no flake, and neither is an outage") {
  main_runs("PPPPPP");
  Troubles everything;
  for (int test = 0; test < 15; ++test) {
    everything[test] = "connection refused";
  }
  for (int pull = 1; pull <= 3; ++pull) {
    on_pull(pull, app_run({{7, time_out}}));
    on_pull(pull, app_run());
    flake_on(*this, pull, 100 + pull, everything);
  }
  CHECK(quarantined().empty());
}

TEST_CASE_FIXTURE(GateFixture, "tests that run only on pull requests enter and leave too") {
  flake_on(*this, 1, 101);
  on_pull(2, app_run({{7, "retry: " + time_out}}));
  CHECK(outline(on_pull(3, app_run({{7, time_out}}))) == "flaky t7");
  for (int pull = 4; pull < 54; ++pull) {
    CHECK(quarantined() == Names{"t7"});
    on_pull(pull, app_run());
  }
  CHECK(quarantined().empty());
}

TEST_CASE_FIXTURE(GateFixture, "a person's quarantine excuses any failure until its time is up, and hides no alert") {
  main_runs("PPPPPP");
  quarantine("t1*", "2d");
  CHECK(quarantined().size() == 11);
  CHECK(outline(on_main(app_run({{12, "anything"}}))) == "quarantined t12");
  CHECK(open_titles() == Names{"t12 is failing"});
  CHECK(outline(on_pull(1, app_run({{100, "anything"}}, 101))) == "quarantined t100");
  CHECK_CONTAINS(story_of(*this, "t12"), "Put in quarantine by alice");
  clock.advance(std::chrono::days(2));
  CHECK(quarantined().empty());
  CHECK(outline(on_main(app_run({{12, "anything"}}))) == "blocks t12");
  CHECK_CONTAINS(story_of(*this, "t12"), "the time that alice gave it ran out");
}

TEST_CASE_FIXTURE(GateFixture, "one test can be taken out of a glob, and a flaky one stays out until it flakes again") {
  main_runs(four_flakes);
  quarantine("t1?");
  CHECK(release("t12") == 1);
  CHECK_CONTAINS(story_of(*this, "t12"), "Taken out of quarantine by bob");
  CHECK(outline(on_pull(1, app_run({{12, "anything"}, {13, "anything"}}))) == "blocks t12, quarantined t13");
  CHECK(release("*") == 10);
  CHECK_CONTAINS(error_of([&] { release("t7"); }), "no test in the quarantine of ci fits 't7'");
  reconfigure(std::string(main_only) + "[rules.slower]\nmin_ratio = 1.1");  // the history is gone through again
  main_runs("PP");
  CHECK(quarantined().empty());
  main_runs("FP");
  CHECK(quarantined() == Names{"t7"});
}

TEST_CASE_FIXTURE(GateFixture, "with auto off a flake blocks, and turning it on needs no new flake") {
  reconfigure(std::string(main_only) + "[quarantine]\nauto = false");
  main_runs(four_flakes);
  CHECK(quarantined().empty());
  CHECK(outline(on_pull(1, app_run({{7, time_out}}))) == "blocks t7");
  reconfigure(main_only);
  CHECK(outline(on_pull(2, app_run({{7, time_out}}))) == "flaky t7");
}

TEST_CASE_FIXTURE(GateFixture, "a flaky test keeps its place under a new name, and loses it when it is deleted") {
  main_runs(four_flakes);
  Run renamed = app_run({{7, time_out}});
  renamed.report.targets[0].cases[7].name = "Cart.t7";
  CHECK(outline(on_pull(1, renamed)) == "flaky Cart.t7");
  CHECK(outline(on_main(renamed)) == "flaky Cart.t7");
  Run without = app_run();
  without.report.targets[0].cases.erase(without.report.targets[0].cases.begin() + 7);
  on_main(without);
  on_main(without);
  CHECK(quarantined().empty());
}

TEST_CASE_FIXTURE(GateFixture, "a request that cannot be met names the cause") {
  CHECK_CONTAINS(error_of([&] { quarantine("t1", "soon"); }), "for: 'soon' is not a time");
  CHECK_CONTAINS(error_of([&] { quarantine(""); }), "name the tests by a glob");
  quarantine("Later.*", "forever");
  CHECK(quarantined() == Names{"Later.* by alice"});
}

}  // namespace regressbot::testing
