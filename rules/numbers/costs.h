#pragma once

// What ranks alerts: a rough guess at the minutes that each trouble costs a team in a run. A slow-down costs the
// minutes that it adds. Only their order and their rough ratios matter.
namespace regressbot::rules {

// Nothing can be merged, and nothing is learned from the run.
inline constexpr double cost_of_outage = 100;
inline constexpr double cost_of_broken_source = 100;

// Nobody is blocked, but any break goes unseen.
inline constexpr double cost_of_stale_source = 60;

// Somebody has to read a red build. A target that fails hides all its tests too.
inline constexpr double cost_of_failing_test = 10;
inline constexpr double cost_of_failing_target = 30;

// A flaky test costs what a failing one does in each run that it turns red, and little if a retry hides it.
inline constexpr double cost_of_retry = 0.5;

// Coverage is lost and the build stays green. It is often meant.
inline constexpr double cost_of_skipped_test = 0.2;
inline constexpr double cost_of_missing_test = 0.2;
inline constexpr double cost_of_missing_group = 2;  // a target, a shard or a part

// What an alert of those costs, from the sum of its findings. However many they are, it stays under half of one
// failure.
inline constexpr double cost_of_lost_coverage(double sum) {
  constexpr double most = cost_of_failing_test / 2;
  return sum <= most / 2 ? sum : most - most * most / (4 * sum);
}

}  // namespace regressbot::rules
