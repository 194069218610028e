#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// Telling a source or a variant that has stopped from one that is between runs.
namespace regressbot::rules {

// A source is stale after this many times its longest recent gap, so one skipped nightly run is told and a late one is
// not. A variant must have been silent for as long.
inline constexpr int gaps_to_be_stale = 2;

// And never sooner than this, or than this many polls, so that one failed poll or one slow build is not told.
inline constexpr std::chrono::hours least_silence{1};
inline constexpr int least_silent_polls = 3;

// Until a week of runs has shown its nights and weekends, a source gets a day. With one run it gets two, as it may be
// nightly.
inline constexpr std::chrono::days span_that_shows_a_rhythm{7};
inline constexpr std::chrono::hours patience_in_first_week{24};
inline constexpr std::chrono::hours patience_after_one_run{48};

// A variant that has reported less often than this may have been a trial, and has no rhythm to break.
inline constexpr size_t runs_that_show_a_rhythm = 3;

// Runs that are all closer together than this were handed in as a batch, and their times show no rhythm.
inline constexpr std::chrono::minutes shortest_real_gap{1};

// A variant is not silent before it has missed this many runs, as a burst of commits reaches a slow machine late.
inline constexpr int64_t least_missed_runs = 8;

// Nor before it has missed this many times as many as it ever did, as a busy week has more runs than a quiet one.
inline constexpr int waits_to_be_silent = 3;

}  // namespace regressbot::rules
