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

// A flaky test costs what a failing one does, in the share of runs in which it flips.
inline constexpr double cost_of_always_flaking = cost_of_failing_test;

// Coverage is lost and the build stays green. It is often meant.
inline constexpr double cost_of_skipped_test = 2;
inline constexpr double cost_of_missing_test = 2;
inline constexpr double cost_of_missing_group = 10;  // a target, a shard or a part

}  // namespace regressbot::rules
