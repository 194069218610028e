#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/model/alert.h"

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

}  // namespace regressbot::rules
