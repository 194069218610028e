#include "rules/gate/branch_flakes.h"

#include <algorithm>
#include <bit>
#include <map>

#include <fmt/core.h>

#include "core/model/commit_range.h"
#include "core/utf8.h"
#include "rules/alerts/causes.h"
#include "rules/numbers/gate.h"
#include "rules/observe/run_index.h"

namespace regressbot::rules {
namespace {

constexpr size_t most_failures_kept = 1000;
constexpr size_t kept_error_bytes = 1500;  // enough for its signature

// 40 bits: among 100,000 tests, a given one is taken for another once in ten million times.
uint64_t number_from_names(std::span<const uint64_t> hashes_from_the_test_up) {
  constexpr uint64_t above_every_id = uint64_t{1} << 40U;
  uint64_t mixed = 0;
  for (const uint64_t hash : hashes_from_the_test_up) {
    mixed = std::rotl(mixed, 13) + hash;
  }
  return above_every_id | (mixed % above_every_id);
}

bool are_independent(const BranchFlake& a, const BranchFlake& b) {
  return !a.revision.is_same_branch(b.revision) && !names_same_commit(a.revision.commit, b.revision.commit);
}

}  // namespace

uint64_t TestNumbers::of(TestId id) const {
  if (id < first_unstored_) {
    return id;
  }
  std::vector<uint64_t> hashes;
  for (; id != no_test; id = catalog_.parent_of(id)) {
    hashes.push_back(catalog_.key_of(id).hash);
  }
  return number_from_names(hashes);
}

bool TestNumbers::has_passed(const BranchRun& run, const Subject& test) const {
  std::vector<uint64_t> hashes;
  for (const std::optional<std::string>& name : {test.test, test.target, std::optional(test.variant)}) {
    if (name) {
      hashes.push_back(NameKey::of(no_test, *name).hash);
    }
  }
  const TestId id = catalog_.find(test);
  return (id < first_unstored_ && run.passed.contains(id)) || run.passed.contains(number_from_names(hashes));
}

void record_results(BranchRun& run, const RunResults& results, const TestNumbers& numbers,
                    const ObserveSettings& settings) {
  const RunIndex index(numbers.catalog(), results.results);
  std::vector<uint64_t> passed;
  size_t failures = 0;
  for (const Result& result : results.results) {
    const Status status = index.own_status(result);
    if (has_passed(status) && !result.cached) {
      passed.push_back(numbers.of(result.test));
    }
    if ((status == Status::failed || status == Status::flaky) && ++failures <= most_failures_kept) {
      run.failures.push_back({.subject = numbers.catalog().subject_of(result.test),
                              .error = shorten(find_note(results.messages, result.test), kept_error_bytes),
                              .passed_on_a_retry = status == Status::flaky});
    }
  }
  run.is_outage = settings.is_outage(failures, results.results.size());
  std::ranges::sort(run.failures, {}, &BranchFailure::subject);
  std::ranges::sort(passed);
  for (const uint64_t number : passed) {
    run.passed.add({number, number + 1});
  }
}

std::vector<BranchFlake> find_flakes(const BranchRun& run, std::span<const BranchRun> same_commit,
                                     const TestNumbers& numbers) {
  std::map<Subject, std::string> errors;
  const auto add_if_passed = [&](const BranchRun& failing, const BranchRun& passing) {
    for (const BranchFailure& failure : failing.failures) {
      if (!failing.is_outage && numbers.has_passed(passing, failure.subject)) {
        errors.try_emplace(failure.subject, failure.error);
      }
    }
  };
  if (run.revision.commit.empty()) {
    return {};
  }
  add_if_passed(run, run);  // on a retry
  for (const BranchRun& earlier : same_commit) {
    // Two jobs side by side may differ in their machines.
    if (!earlier.is_beside(run)) {
      add_if_passed(run, earlier);
      add_if_passed(earlier, run);
    }
  }
  std::vector<BranchFlake> flakes;
  flakes.reserve(errors.size());
  for (auto& [subject, error] : errors) {
    flakes.push_back({subject, run.revision, std::move(error)});
  }
  return flakes;
}

void learn_from_flakes(Quarantine& quarantine, std::span<const BranchFlake> flakes) {
  const BranchFlake& latest = flakes.back();
  const std::string error = failure_signature(latest.error);
  for (const BranchFlake& other : flakes) {
    if (!are_independent(other, latest)) {
      continue;
    }
    if (const QuarantineEntry* known = quarantine.as_flaky(latest.subject); known == nullptr) {
      quarantine.add({.by = std::string(by_the_bot),
                      .reason = fmt::format("it both failed and passed on one commit, in {} and in {}",
                                            other.revision.name(), latest.revision.name()),
                      .since = quarantine.now(),
                      .subject = latest.subject,
                      .errors = {error, failure_signature(other.error)},
                      .clean_runs_needed = longest_wait_to_leave,
                      .failures_of_a_break = failures_of_a_break_at_unknown_rate});
    } else if (failure_signature(other.error) == error) {
      add_known_error(quarantine.change(*known), error);
    }
  }
}

void count_branch_run(Quarantine& quarantine, const BranchRun& run, const TestNumbers& numbers) {
  for (const QuarantineEntry* entry : quarantine.flaky_tests()) {
    if (const BranchFailure* failure = run.failure_of(entry->subject)) {
      if (entry->errors.contains(failure_signature(failure->error))) {
        quarantine.change(*entry).clean_runs = 0;
      }
    } else if (numbers.has_passed(run, entry->subject)) {
      quarantine.count_clean_run(*entry, quarantine.now());
    }
  }
}

}  // namespace regressbot::rules
