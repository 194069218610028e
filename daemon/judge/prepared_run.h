#pragma once

#include <optional>
#include <string>

#include "config/config.h"
#include "rules/intake.h"
#include "store/runs.h"

namespace regressbot::daemon {

// A run as far as it can be worked out before the database is locked. Its ids are those of a catalog of the caller's.
struct PreparedRun {
  rules::IndexedRun indexed;
  store::Part part;
  std::optional<TimePoint> stated_time;
  bool amends = false;
  bool historic = false;
};

// Throws InputError if the run holds no results and names no breakage, or holds more than the limit.
PreparedRun prepare_run(Run run, Catalog& names, const config::Source& source, const Limits& limits);

}  // namespace regressbot::daemon
