#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/model/alert.h"
#include "core/model/catalog.h"

namespace regressbot::rules {

// How long a source has been without a new run.
struct Silence {
  TimePoint since;                   // when its last run arrived, or when it was first polled
  TimePoint until;                   // when it was last polled; now for a `push` source
  std::vector<TimePoint> run_times;  // of its recent runs, newest first
  RunRef last_run;
  std::string error;  // why it cannot be read, if it cannot
};

// The shortest silence that can be stale for this source, or nothing if none can. It needs no history.
std::optional<Duration> least_stale_silence(const config::Source& source, const config::RuleSettings::Stale& settings);

// Time alone raises this finding, so it is not raised by a run as the others are. The next run resolves it.
std::optional<Finding> judge_silence(const Silence& silence, const config::Source& source,
                                     const config::RuleSettings::Stale& settings);

// How long a variant has been left out while the source's other variants went on reporting. Runs are counted as they
// arrive, so a variant that trails the others by any number of runs is not silent.
struct VariantSilence {
  StreamId stream = whole_source;
  std::string variant;
  RunRef last_run;
  std::vector<TimePoint> run_times;  // of its recent runs, newest first
  std::vector<int64_t> arrivals;     // for the same runs: how many runs the source had when each came
  int64_t missed_runs = 0;           // that came since its last, and are dated after it
  TimePoint until;                   // the time of the source's newest run
};

std::optional<Finding> judge_silence(const VariantSilence& silence, const config::Source& source,
                                     const config::Rulebook& rulebook);

}  // namespace regressbot::rules
