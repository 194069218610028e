#include "rules/observe/absences.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "rules/numbers/absences.h"
#include "rules/observe/renames.h"

namespace regressbot::rules {
namespace {

// The tests and targets that this run should have held and does not, in order of id.
std::vector<TestId> find_absent(const Memory& memory, const ObservedRun& observed, const RunIndex& index) {
  if (observed.settings.partial || observed.run.lost_parts > 0) {
    return {};
  }
  const Catalog& catalog = observed.catalog;
  return memory.tests.ids_where([&](TestId id, const TestState& state) {
    if (!state.seen || state.absent == UINT8_MAX || index.is_present(id)) {
      return false;
    }
    const Catalog::Level level = catalog.level_of(id);
    return level == Catalog::Level::test ? index.lists_all(catalog.parent_of(id))
                                         : level == Catalog::Level::target && !observed.run.selective;
  });
}

// Takes out of `absent` the tests that did not get to run: their shard was lost, or the target stopped at a failure.
void excuse_unreached(std::vector<TestId>& absent, Memory& memory, const ObservedRun& observed, const RunIndex& index,
                      Observation& seen) {
  struct Count {
    int present = 0;
    int gone = 0;
    bool may_have_stopped = false;  // a test of it has just begun to fail, or it had stopped last time
  };
  if (absent.empty()) {
    return;
  }
  std::map<TestId, std::map<uint16_t, Count>> by_shard;
  const Catalog& catalog = observed.catalog;
  for (const TestId id : absent) {
    if (memory.tests[id].absent == 0 && catalog.level_of(id) == Catalog::Level::test) {
      Count& count = by_shard[catalog.parent_of(id)][memory.tests[id].shard];
      ++count.gone;
      count.may_have_stopped |= memory.tests[id].unreached;
    }
  }
  for (const Result& result : observed.results) {
    if (const auto target = by_shard.find(catalog.parent_of(result.test)); target != by_shard.end()) {
      Count& count = target->second[result.shard];
      ++count.present;
      count.gone -= memory.tests[result.test].seen ? 0 : 1;  // a new test may be one that was renamed
      count.may_have_stopped |= result.status == Status::failed && memory.tests[result.test].failing == 0;
    }
  }
  std::set<std::pair<TestId, uint16_t>> unreached;
  for (const auto& [target, shards] : by_shard) {
    for (const auto& [shard, count] : shards) {
      const bool is_lost =
          shard != 0 && count.present == 0 && count.gone >= least_tests_of_a_lost_shard && !shards.contains(0);
      if (is_lost) {
        seen.lost_shards.push_back({target, shard, count.gone});
      }
      const bool has_stopped = index.has_failed_test(target) && count.may_have_stopped &&
                               count.gone >= least_unreached_tests &&
                               count.gone >= least_unreached_per_present * count.present;
      if (is_lost || has_stopped) {
        unreached.emplace(target, shard);
      }
    }
  }
  for (const TestId id : absent) {
    memory.tests[id].unreached = unreached.contains({catalog.parent_of(id), memory.tests[id].shard});
  }
  std::erase_if(absent, [&](TestId id) { return memory.tests[id].unreached; });
}

// Hands the state of each renamed test and target to its new id.
void follow_renames(Memory& memory, const ObservedRun& observed, std::vector<TestId>& absent, Observation& seen) {
  const Catalog& catalog = observed.catalog;
  std::vector<TestId> gone;
  std::ranges::copy_if(absent, std::back_inserter(gone), [&](TestId id) { return memory.tests[id].absent == 0; });
  if (gone.empty()) {
    return;
  }
  std::vector<TestId> fresh;
  for (const Result& result : observed.results) {
    if (!memory.tests[result.test].seen) {
      fresh.push_back(result.test);
    }
  }
  if (fresh.empty()) {
    return;
  }
  const std::vector<TestId> with_their_target = memory.tests.ids_where([&](TestId id, const TestState& state) {
    return state.seen && state.absent == 0 && std::ranges::binary_search(gone, catalog.parent_of(id));
  });
  std::ranges::copy(with_their_target, std::back_inserter(gone));
  const auto keeps_its_time = [&](const Rename& rename) {
    const TimeLevel& time_level = memory.tests[rename.from].time;
    const Result now = find_result(observed.results, rename.to);
    return time_level.noise > 0 && now.is_timed() &&
           std::abs(std::log(now.time.seconds()) - time_level.level) < same_time_margin;
  };
  seen.renames = match_renames(catalog, gone, fresh, {observed.settings.rewrites, keeps_its_time});
  for (const auto [from, to] : seen.renames) {
    memory.tests[to] = std::exchange(memory.tests[from], {});
    memory.former_ids[to] = from;
  }
  std::erase_if(absent, [&](TestId id) { return !memory.tests[id].seen; });
}

}  // namespace

Reshuffles note_absences(Memory& memory, const ObservedRun& observed, const RunIndex& index, Observation& seen) {
  const Catalog& catalog = observed.catalog;
  seen.absent = find_absent(memory, observed, index);
  excuse_unreached(seen.absent, memory, observed, index, seen);
  follow_renames(memory, observed, seen.absent, seen);

  Reshuffles reshuffled;
  for (const TestId id : seen.absent) {
    TestState& state = memory.tests[id];
    if (state.absent++ == 0) {
      state.absent_after = memory.totals.last_run;
    }
    // A test that often comes and goes is no reshuffle: the others' usual noise already holds its effect.
    if (state.absent == 1 && state.absences.flukes == 0) {
      TestId& first_gone = reshuffled[catalog.parent_of(id)].first_gone;
      first_gone = std::min(first_gone, id);
    }
  }
  for (const Result& result : observed.results) {
    TestState& state = memory.tests[result.test];
    const TestId parent = catalog.parent_of(result.test);
    const bool shard_changed = state.seen && state.shard != result.shard && state.shard != 0 && result.shard != 0;
    if (shard_changed || (state.absent > 0 && state.absences.flukes == 0) ||
        (!state.seen && memory.tests[parent].seen)) {
      reshuffled[parent].shards_changed |= shard_changed;
    }
    const int gap = std::min<int>(std::exchange(state.absent, 0), longest_counted_gap);
    for (int i = 0; i <= gap; ++i) {
      state.absences.add_chance();
    }
    state.absences.add_flukes(gap);
    state.shard = result.shard;
    state.unreached = false;
  }
  for (const Rename& rename : seen.renames) {
    reshuffled.try_emplace(catalog.parent_of(rename.to));
  }
  return reshuffled;
}

}  // namespace regressbot::rules
