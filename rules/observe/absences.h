#pragma once

#include <map>

#include "rules/observe/observation.h"
#include "rules/observe/run_index.h"

namespace regressbot::rules {

// A target whose tests ran in another order or company than last time, so that set-up costs may have moved.
struct Reshuffle {
  bool shards_changed = false;
  TestId first_gone = no_test;  // of the tests that left
};

using Absences = std::map<TestId, Reshuffle>;

// Notes who is absent, who is back, which shards were lost and who was renamed.
Absences note_absences(Memory& memory, const ObservedRun& observed, const RunIndex& index, Observation& seen);

}  // namespace regressbot::rules
