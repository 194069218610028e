#include "rules/observe/observation.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "core/crypto.h"
#include "rules/numbers/absences.h"
#include "rules/numbers/streaks.h"
#include "rules/observe/absences.h"
#include "rules/observe/run_index.h"
#include "rules/observe/selection.h"
#include "rules/observe/set_ups.h"
#include "rules/timing/pace.h"

namespace regressbot::rules {
namespace {

// Raise this whenever a change to the rules would give another Memory or Pace for the same runs.
constexpr int method_version = 6;

template <typename Counter>
void count_up(Counter& counter) {
  if (counter < std::numeric_limits<Counter>::max()) {
    ++counter;
  }
}

int count_usual_tests(const Memory& memory, const Catalog& catalog, const RunIndex& index) {
  const auto has_left = [&](const TestState& state) {
    return state.absent > (may_be_left_out(memory.totals, state) ? runs_until_gone_from_a_selective_source : 0);
  };
  const auto is_usual = [&](TestId id, const TestState& state) {
    if (!state.seen || has_left(state) || state.skipping > 0 || catalog.parent_of(id) == no_test) {
      return false;
    }
    const TestId target = catalog.target_of(id);
    // A target that gave no tests, as when it failed to build, counts in their place.
    const bool stands_alone = index.is_present(target) && !index.has_tests(target);
    return stands_alone == (id == target) && !has_left(memory.tests[target]);
  };
  return static_cast<int>(memory.tests.ids_where(is_usual).size());
}

void detect_outage(const Memory& memory, const ObservedRun& observed, const RunIndex& index, Observation& seen) {
  int newly = 0;
  int again = 0;
  for (const Result& result : observed.results) {
    const TestState& state = memory.tests[result.test];
    if (index.own_status(result) == Status::failed && !result.cached && state.failing == 0 && state.seen) {
      ++(state.failed_in_outage ? again : newly);
    }
  }
  if (!observed.may_be_outage || newly + again < observed.settings.outage_tests) {
    return;
  }
  seen.usual_tests = count_usual_tests(memory, observed.catalog, index);
  if (observed.settings.is_outage(newly + again, seen.usual_tests)) {
    seen.outage = again >= overlap_of_a_repeated_outage * (newly + again) ? Outage::repeats : Outage::begins;
  }
}

// An outage counts in no test's record. Only who failed is noted, in case it repeats.
void note_outage(Memory& memory, const ObservedRun& observed, const RunIndex& index, Observation& seen) {
  for (const Result& result : observed.results) {
    TestState& state = memory.tests[result.test];
    if (state.failing == 0) {
      state.failed_in_outage = index.own_status(result) == Status::failed;
      state.failing_after = state.failed_in_outage ? memory.totals.last_run : RunKey::none;
      if (state.failed_in_outage) {
        seen.failing.push_back(result.test);
      }
    }
  }
}

class StatusTally {
 public:
  StatusTally(Memory& memory, const ObservedRun& observed, const RunIndex& index, Observation& seen)
      : memory_(memory),
        observed_(observed),
        index_(index),
        seen_(seen),
        source_flakes_(memory.totals.failures.streak_needed() > 1) {
    for (const Result& result : memory.totals.set_ups == 0 ? std::span<const Result>() : observed.results) {
      if (result.status == Status::failed && memory.tests[result.test].set_up) {
        not_set_up_.insert(observed.catalog.parent_of(result.test));
      }
    }
  }

  void add(const Result& result, Status status) {
    TestState& state = memory_.tests[result.test];
    if (status == Status::skipped) {
      add_skip(result, state);
    } else if (status == Status::failed && !result.cached) {
      add_verdict(state);
      add_failure(result.test, state);
    } else if (has_passed(status) && !result.cached) {
      add_verdict(state);
      add_pass(result.test, state, status == Status::flaky);
    } else if (has_passed(status)) {
      add_cached_pass(state);
    }
    state.seen = true;
  }

  void finish() {
    memory_.totals.failures.finish_run();
    memory_.totals.young_failures.finish_run();
    for (const Result& result : observed_.results) {
      memory_.tests[observed_.catalog.parent_of(result.test)].seen = true;
    }
  }

 private:
  void add_skip(const Result& result, TestState& state) {
    // Some runners blame a failed set-up on the first test, and skip the others.
    const TestId target = observed_.catalog.parent_of(result.test);
    const bool has_only_failed = index_.has_failed_test(target) && !index_.has_passed_test(target) &&
                                 target != observed_.catalog.variant_of(target);
    if (state.skipping == 0 && state.failing == 0 && (has_only_failed || not_set_up_.contains(target))) {
      return;  // it was not reached
    }
    state.skipping_after = state.skipping == 0 ? memory_.totals.last_run : state.skipping_after;
    count_up(state.skipping);
    if (state.has_ever_passed() && state.skipping < UINT8_MAX && !result.expected_failure) {
      state.skips.add_chance();
      seen_.skipped.push_back(result.test);
    }
  }

  void end_skipping(TestState& state) {
    if (state.skipping > 0 && state.has_ever_passed() && state.skipping <= longest_fluke) {
      memory_.totals.skips.note_end(state.skipping, memory_.totals.runs);
      state.skips.add_flukes(std::min<int>(state.skipping, most_flukes_from_a_skip));
    }
    state.skipping = 0;
  }

  void add_verdict(TestState& state) {
    end_skipping(state);
    state.skips.add_chance();
    state.failures.add_chance();
    state.flips <<= 1;
    count_up(state.unflipped);
  }

  // A test that has flaked before has its own record.
  static bool speaks_for_the_source(const TestState& state) {
    return state.failures.flukes == 0 && !state.failed_in_outage && !state.failed_from_start;
  }

  void add_failure(TestId id, TestState& state) {
    if (state.failing == 0) {
      const bool continues_outage = seen_.outage == Outage::repeats && state.failed_in_outage;
      state.failed_in_outage = seen_.outage == Outage::repeats;
      state.failing = continues_outage ? 1 : 0;
      state.failing_after = continues_outage ? state.failing_after : memory_.totals.last_run;
      state.failed_from_start = !memory_.tests[observed_.catalog.variant_of(id)].seen;
    }
    count_up(state.failing);
    state.passing = 0;
    if (speaks_for_the_source(state)) {
      memory_.totals.failures.note_length(state.failing);
      if (state.is_young()) {
        memory_.totals.young_failures.note_length(state.failing);
      }
    }
    seen_.failing.push_back(id);
  }

  void add_pass(TestId id, TestState& state, bool needed_retry) {
    const bool ends_failure = state.failing > 0 && !state.failed_in_outage && !state.failed_from_start;
    if (ends_failure) {
      record_ended_failure(state);
    } else if (needed_retry && state.failures.rate() < most_flukes_from_retries) {
      state.failures.add_flukes(1);
    }
    if (ends_failure || needed_retry) {
      state.flips |= 1;
      state.unflipped = 0;
      seen_.flipped.push_back(id);
    }
    end_failing(state);
  }

  void record_ended_failure(TestState& state) {
    // A young test that failed twice in a row may simply be a flaky one, which says nothing of the steady ones.
    if (speaks_for_the_source(state) && (state.failing == 1 || !state.is_young())) {
      memory_.totals.failures.note_end(state.failing);
    }
    if (speaks_for_the_source(state) && state.is_young()) {
      memory_.totals.young_failures.note_end(state.failing);
    }
    // A longer streak was a real break, unless this source or this test is given to them.
    const int earlier_flips = state.flips_within(recent_verdicts);
    const int longest_without_habit = earlier_flips > 0 || source_flakes_ ? 2 : 1;
    const int longest = earlier_flips >= flips_of_a_habit ? longest_fluke : longest_without_habit;
    if (state.failing <= longest) {
      state.failures.add_flukes(state.failing);
    }
  }

  // A revert brings back a cached pass. So it counts towards recovery, and says nothing about flaking.
  void add_cached_pass(TestState& state) {
    end_skipping(state);
    end_failing(state);
  }

  void end_failing(TestState& state) const {
    state.failing = 0;
    state.last_pass = observed_.run.key;
    state.failing_after = RunKey::none;
    state.failed_in_outage = state.failed_from_start = false;
    count_up(state.passing);
  }

  Memory& memory_;
  const ObservedRun& observed_;
  const RunIndex& index_;
  Observation& seen_;
  bool source_flakes_;
  std::set<TestId> not_set_up_;  // the targets in which a set-up failed
};

Observation observe_results(Memory& memory, const ObservedRun& observed) {
  Memory::Totals& totals = memory.totals;
  Observation seen;
  if (!observed.run.breakage.empty()) {
    totals.broken_after = totals.broken_runs++ == 0 ? totals.last_run : totals.broken_after;
    seen.outage = totals.broken_runs == 1 ? Outage::begins : Outage::repeats;
    return seen;
  }
  totals.broken_runs = 0;
  const RunIndex index(observed.catalog, observed.results);
  detect_outage(memory, observed, index, seen);
  if (seen.outage == Outage::begins) {
    note_outage(memory, observed, index, seen);
    return seen;
  }
  const Reshuffles reshuffles = note_absences(memory, observed, index, seen);
  observe_times(memory, observed, index, reshuffles, seen);
  StatusTally tally(memory, observed, index, seen);
  for (const Result& result : observed.results) {
    tally.add(result, index.own_status(result));
  }
  for (const TestId id : find_passed_set_ups(memory, observed, index)) {
    memory.tests[id].absent = 0;
    tally.add({.test = id}, Status::passed);
  }
  tally.finish();
  ++totals.runs;
  return seen;
}

}  // namespace

ObserveSettings ObserveSettings::of(const config::Source& source, const config::Rulebook& rulebook) {
  const std::vector<config::RuleSettings> all = rulebook.alternatives_for(source.name);
  const config::RuleSettings::Outage& outage = all.front().outage;
  constexpr double none = std::numeric_limits<double>::max();
  ObserveSettings settings{.partial = source.partial,
                           .outage_tests = outage.enabled ? outage.min_tests : INT_MAX,
                           .outage_share = outage.min_share,
                           .min_ratio = none,
                           .min_delta = none,
                           .benchmark_min_delta = none,
                           .rewrites = source.rewrites};
  for (const config::RuleSettings& each : all) {
    settings.least_budget = std::min(settings.least_budget, each.slower.budget.value_or(settings.least_budget));
    settings.min_ratio = std::min(settings.min_ratio, each.slower.min_ratio);
    settings.min_delta = std::min(settings.min_delta, each.slower.min_delta_for(false));
    settings.benchmark_min_delta = std::min(settings.benchmark_min_delta, each.slower.min_delta_for(true));
  }
  return settings;
}

std::string ObserveSettings::stamp() const {
  std::string text = fmt::format("method {} layout {}/{}/{} partial {} outage {}/{} floors {}/{}/{}", method_version,
                                 sizeof(TestState), sizeof(GroupPace), static_cast<int>(std::endian::native), partial,
                                 outage_tests, outage_share, min_ratio, min_delta, benchmark_min_delta);
  for (const config::Rewrite& rewrite : rewrites) {
    text += fmt::format(" rewrite {:x}", stable_hash(rewrite.pattern.expression(), stable_hash(rewrite.replacement)));
  }
  return text;
}

Observation observe(Memory& memory, const ObservedRun& observed) {
  Observation seen = observe_results(memory, observed);
  memory.totals.last_run = observed.run.key;
  for (const Result& result : observed.results) {
    if (result.is_inherited) {
      memory.tests[result.test] = {};
    }
  }
  return seen;
}

}  // namespace regressbot::rules
