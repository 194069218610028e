#pragma once

#include <algorithm>
#include <cstddef>

// The quick pass over every time of a run: it finds the machine's pace, keeps a running level for each test, and picks
// the suspects whose history is worth reading. Levels and noise are in log seconds, so 0.1 is about 10%.
// These shape the saved Memory, so raise `method_version` in observation.cpp with a change.
namespace regressbot::rules {

// Times under min_delta divided by this are all taken to be that long. No change among them could pass the floor.
inline constexpr double shortest_times_in_min_delta = 10;

// A time measures the machine only if it is this far above the shortest, where it has room to fall.
inline constexpr float least_height_to_measure = 0.3F;

// With fewer tests than this, a change in two of them could pass for the machine's.
inline constexpr size_t least_group = 5;

// When a group's members disagree, the machine is taken to be as near its usual pace as this share of them allows.
// So if half of them slow down, they are blamed, and the group only if nearly all do.
inline constexpr double quorum = 0.3;

// The pace is refined in this many steps. Each is lengthened, as tests at the limit of their pull do not respond to it.
inline constexpr int pace_steps = 4;
inline constexpr float pace_step_length = 1.5F;

// Few machines repeat a time more closely than 2% for long, however steady a series has been so far. Whoever asks for
// small rises has one that does, so the floor is at most a ninth of the least rise that is told, and never quite zero.
inline constexpr double least_noise = 0.02;
inline constexpr double least_noise_for(double least_rise) { return std::clamp(least_rise / 9, 1e-4, least_noise); }

// A new test is assumed to have the noise of a shared runner.
inline constexpr float first_noise = 0.1F;

// A value this many times the noise from the level is a spike, and does not move it. So many spikes in a row, all on
// one side, are a new level. That is one more than the default of slower.confirm.
inline constexpr float far_in_scales = 4;
inline constexpr int far_values_to_jump = 4;

// The level and the noise average over this many values, which leaves the level in doubt by a quarter of the noise.
inline constexpr int level_span = 16;

// The lowest level is forgotten over this many values: the longest creep that is looked for.
inline constexpr int lowest_span = 300;

// A run that is judged by itself makes a suspect of a test that is this share of min_ratio above its lowest level. The
// rest allows for the difference between that level and the median of its history.
inline constexpr double least_rise_in_one_run = 0.75;

// The usual settings of a cumulative sum, in units of noise: each value counts for what it exceeds an allowance by,
// and a sum of 4 makes a suspect. That is eager, which costs only a look at the test's history.
inline constexpr float least_allowance = 0.5F;
inline constexpr float suspect_excess = 4;

// A test stays a suspect for this many values after its level has caught up, as a small step is slow to become certain.
inline constexpr float longest_suspicion = 20;

// Creep is looked for once the level has risen by this share of min_ratio, as the level trails the times. It is slow
// and costly to find, so only in every fourth run.
inline constexpr float least_rise_for_creep = 0.7F;
inline constexpr int creep_check_interval = 4;

}  // namespace regressbot::rules
