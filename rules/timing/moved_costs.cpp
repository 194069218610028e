#include "rules/timing/moved_costs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "rules/numbers/set_up_costs.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

// The most seconds by which a test's time fell, far beyond its noise. That is a set-up cost that it no longer pays.
float largest_drop(const TargetTimes& target, const Memory& memory, float least_ratio) {
  float largest = 0;
  for (const Timing& timing : target.timings) {
    const TimeLevel& time_level = memory.tests[timing.test].time;
    const float drop = time_level.level + target.offset - timing.value;
    if (time_level.count > 0 && drop > std::max(std::log(least_ratio), far_drop_in_scales * time_level.scale())) {
      largest = std::max(largest, std::exp(time_level.level + target.offset) - timing.seconds);
    }
  }
  return largest;
}

// Some test of every shard pays for its set-up, so the cost is at most the longest time in the lightest shard.
float bound_on_set_up(const TargetTimes& target) {
  std::map<int, float> longest;
  for (const Timing& timing : target.timings) {
    float& of_shard = longest[find_result(target.results, timing.test).shard];
    of_shard = std::max(of_shard, timing.seconds);
  }
  return std::ranges::min_element(longest, {}, [](const auto& entry) { return entry.second; })->second;
}

// If the test that left ran first and took far longer than the others, its seconds: the next test may now pay them.
float left_behind(const TargetTimes& target, const Memory& memory, TestId gone) {
  if (gone > target.timings.front().test || memory.tests[gone].time.count == 0) {
    return 0;
  }
  const float level = memory.tests[gone].time.level;
  std::vector<double> others(target.timings.size());
  std::ranges::transform(target.timings, others.begin(),
                         [&](const Timing& timing) { return memory.tests[timing.test].time.level; });
  return level - median_of(others) > std::log(least_ratio_of_first_test) ? std::exp(level + target.offset) : 0;
}

}  // namespace

void note_moved_costs(const TargetTimes& target, const Reshuffle& reshuffle, Memory& memory, GroupPace& pace) {
  if (reshuffle.shards_changed) {
    // A cost can arise while no test gets quicker, as when a new shard is added. So the largest seen is remembered.
    const float freed = largest_drop(target, memory, least_drop_with_shards);
    float& cost = memory.set_up_costs[pace.group];
    cost = std::max(cost, freed);
    pace.most_moved =
        cost > 0 ? std::max(most_costs_taken_over * freed, most_repeat_of_cost * cost) : bound_on_set_up(target);
    return;
  }
  // Without shards a cost only passes from one test to another, so a rise must match a drop.
  const float dropped = largest_drop(target, memory, least_drop_without_shards);
  const float freed = dropped > 0 ? dropped : left_behind(target, memory, reshuffle.first_gone);
  pace.least_moved = least_repeat_of_cost * freed;
  pace.most_moved = most_repeat_of_cost * freed;
}

}  // namespace regressbot::rules
