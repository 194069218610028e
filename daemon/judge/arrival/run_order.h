#pragma once

#include <optional>
#include <vector>

#include "store/runs.h"

namespace regressbot::daemon {

// What is known of when a run ran, as it joins a stream.
struct TimeClues {
  std::optional<TimePoint> stated;
  std::optional<TimePoint> in_source;  // if another variant has brought the run already
  bool has_own_id = false;             // its sender named it
  RunKey count_began = RunKey::none;   // the first run since the build counter last started again
  TimePoint now;
};

// Gives the run its time, which is its place among `runs`. Returns the judged runs whose times it had to change.
std::vector<RunKey> date_run(store::StoredRun& run, store::Runs& runs, const TimeClues& clues);

}  // namespace regressbot::daemon
