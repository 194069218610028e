#include "core/model/commit_range.h"

#include <memory>

#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

Finding finding_between(const std::string& good, const std::string& bad, int hour = 1) {
  const auto run = [](const std::string& commit, int at) {
    return std::make_shared<RunInfo>(RunInfo{.time = TimePoint(std::chrono::hours(at)), .commit = commit});
  };
  return {.last_good_run = run(good, hour - 1), .first_run = run(bad, hour)};
}

std::string commits_of(const Alert& alert) { return commit_range_of(alert).value().url_in("https://git.example"); }

}  // namespace

TEST_CASE("an alert's commits are those of the earliest finding that is still open") {
  Alert alert{.findings = {finding_between("c", "d", 3), finding_between("a", "b", 1), finding_between("b", "c", 2)}};
  CHECK(commits_of(alert) == "https://git.example/compare/a...b");
  alert.findings[1].resolution = Resolution::recovered;
  CHECK(commits_of(alert) == "https://git.example/compare/b...c");
  alert.findings[0].resolution = alert.findings[2].resolution = Resolution::recovered;
  CHECK(commits_of(alert) == "https://git.example/compare/a...b");
}

TEST_CASE("without a good commit the bad one is shown alone") {
  Alert alert{.findings = {finding_between("", "v1/b")}};
  CHECK(commits_of(alert) == "https://git.example/commit/v1%2Fb");
  alert.findings[0].last_good_run = nullptr;
  CHECK(commits_of(alert) == "https://git.example/commit/v1%2Fb");
  CHECK(commits_of({.findings = {finding_between("a", "")}}) == "");
}

TEST_CASE("no commit is blamed that has also passed, or for a source that went quiet") {
  const Alert rerun{.findings = {finding_between("a", "a")}};
  CHECK(commit_range_of(rerun)->is_same_commit());
  CHECK(commits_of(rerun) == "");
  CHECK_FALSE(commit_range_of({.kind = Kind::stale, .findings = {finding_between("a", "b")}}));
}

}  // namespace regressbot::testing
