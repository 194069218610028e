#pragma once

#include <map>

#include "rules/observe/observation.h"
#include "rules/observe/run_index.h"

namespace regressbot::rules {

// A target whose tests came, went or changed shards since the last run, so that set-up costs may have moved.
struct Reshuffle {
  bool shards_changed = false;
  TestId first_gone = no_test;  // of the tests that left
};

// By target.
using Reshuffles = std::map<TestId, Reshuffle>;

// Notes who is absent, who is back, which shards were lost and who was renamed. Returns the targets that changed.
Reshuffles note_absences(Memory& memory, const ObservedRun& observed, const RunIndex& index, Observation& seen);

}  // namespace regressbot::rules
