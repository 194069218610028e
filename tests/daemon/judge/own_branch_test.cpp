// Which branch becomes a source's own.

#include <fmt/core.h>

#include "tests/daemon/judge/judge_fixture.h"
#include "tests/daemon/judge/numbered_builds.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using Expected = std::vector<std::string>;
using Outcome = daemon::Intake::Outcome;

Run on_branch(Run run, const std::string& branch) {
  run.branch = branch;
  return run;
}

}  // namespace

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

}  // namespace regressbot::testing
