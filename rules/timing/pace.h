#pragma once

#include "rules/numbers/levels.h"
#include "rules/observe/absences.h"
#include "rules/observe/observation.h"
#include "rules/observe/run_index.h"

namespace regressbot::rules {

// Shorter times are all taken to be this long. It is never zero, which has no logarithm.
inline double shortest_time(double min_delta) {
  return min_delta > 1e-11 ? min_delta / shortest_times_in_min_delta : 1e-12;
}

// Works out how fast this run's machines were from how all its tests did, takes that out of each test's time, and
// lists as suspects the tests, targets and variants whose level seems to have risen.
void observe_times(Memory& memory, const ObservedRun& observed, const RunIndex& index, const Reshuffles& reshuffles,
                   Observation& seen);

}  // namespace regressbot::rules
