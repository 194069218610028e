#include "fetchers/formats/readers/job_variants.h"

#include <algorithm>
#include <deque>

#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

// Each job has a letter for each of its tests; a capital is a test that it skipped. Gives the variants, "-" for none.
std::string variants_of_jobs(const std::vector<std::pair<std::string, std::string>>& jobs,
                             const std::set<std::string>& known = {}) {
  std::deque<Target> targets;
  std::vector<formats::JobTarget> placed;
  for (const auto& [job, tests] : jobs) {
    Target& target = targets.emplace_back(Target{.name = "app"});
    for (const char test : tests) {
      target.cases.push_back({.name = to_lower({&test, 1}), .status = test < 'a' ? Status::skipped : Status::passed});
    }
    placed.push_back({.target = &target, .job = job});
  }
  std::vector<std::string> variants = formats::find_job_variants(placed, known);
  std::ranges::replace(variants, std::string(), std::string("-"));
  return join(variants, " | ");
}

TEST_CASE("jobs that run the same tests are variants, and the others are not") {
  CHECK(variants_of_jobs({{"linux", "ab"}, {"windows", "ac"}, {"lint", "z"}}) == "linux | windows | -");
  CHECK(variants_of_jobs({{"jdk 17", "ab"}, {"jdk 21", "ab"}}) == "jdk 17 | jdk 21");
  CHECK(variants_of_jobs({{"unit", "ab"}, {"integration", "cd"}}) == "- | -");
  CHECK(variants_of_jobs({{"test", "ab"}, {"test", "ab"}}) == "- | -");
}

TEST_CASE("shards are no variants, even if each lists a set-up case or the others' tests as skipped") {
  CHECK(variants_of_jobs({{"Test 1", "sabc"}, {"Test 2", "sdef"}}) == "- | -");
  CHECK(variants_of_jobs({{"Shard 1/2", "sa"}, {"Shard 2/2", "sb"}}) == "- | -");
  CHECK(variants_of_jobs({{"early", "aB"}, {"late", "Ab"}}) == "- | -");
}

TEST_CASE("the shards of an environment are one variant, as tests move between them") {
  CHECK(variants_of_jobs({{"linux-1", "a"}, {"linux-2", "b"}, {"mac-1", "b"}, {"mac-2", "a"}}) ==
        "linux | linux | mac | mac");
  CHECK(variants_of_jobs({{"1-jdk17", "a"}, {"2-jdk17", "b"}, {"1-jdk21", "a"}, {"2-jdk21", "b"}}) ==
        "jdk17 | jdk17 | jdk21 | jdk21");
  CHECK(variants_of_jobs({{"jdk17-1", "a"}, {"jdk17-2", "b"}, {"jdk21-1", "b"}, {"jdk21-2", "a"}}) ==
        "jdk17 | jdk17 | jdk21 | jdk21");
  CHECK(variants_of_jobs({{"Test/linux (shard 1 of 2)", "a"}, {"Test/mac (shard 2 of 2)", "a"}}) ==
        "Test/linux | Test/mac");
}

TEST_CASE("a variant stays one when the other jobs leave nothing") {
  CHECK(variants_of_jobs({{"linux", "ab"}}, {"linux", "mac"}) == "linux");
  CHECK(variants_of_jobs({{"linux-2", "b"}}, {"linux", "mac"}) == "linux");
  CHECK(variants_of_jobs({{"jdk 17", "a"}, {"jdk 21", "b"}}, {"jdk 17", "jdk 21"}) == "jdk 17 | jdk 21");
}

TEST_CASE("a commit or run id is no part of a variant") {
  CHECK(variants_of_jobs({{"linux-3f2a9c1d", "a"}, {"mac-18273645501-1", "a"}}) == "linux | mac");
}

TEST_CASE("a job that reports only after a failure is no variant") {
  CHECK(variants_of_jobs({{"Test", "ab"}, {"Retry failed tests", "a"}}) == "- | -");
}

}  // namespace
}  // namespace regressbot::testing
