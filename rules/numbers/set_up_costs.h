#pragma once

// Telling a slow-down from a set-up cost that has moved: whichever test runs first pays for what the others share.
// Most of these shape the saved Pace, so raise `method_version` in observation.cpp with a change.
namespace regressbot::rules {

// A test has stopped paying a cost if its time fell by this many times its noise, and by the ratio below.
inline constexpr float far_drop_in_scales = 5;

// When shards are dealt anew costs are sure to move, so a small drop counts. Otherwise it may be a real speed-up.
inline constexpr float least_drop_with_shards = 1.2F;
inline constexpr float least_drop_without_shards = 2;

// A first test that has left paid a cost if it took this many times as long as the others.
inline constexpr double least_ratio_of_first_test = 2;

// A cost is known from one noisy time, so the next test may pay about 30% less or more for it.
inline constexpr float least_repeat_of_cost = 0.7F;
inline constexpr float most_repeat_of_cost = 1.3F;

// A shard has several costs, and one test may take over two of them at once, each up to 20% dearer.
inline constexpr float most_costs_taken_over = 2.4F;

// A change of the right size is a moved cost only if it is also this many times the usual change from run to run.
inline constexpr double jumps_in_jitters = 2.5;

}  // namespace regressbot::rules
