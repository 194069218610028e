#pragma once

#include <span>

#include "rules/observe/absences.h"

namespace regressbot::rules {

// A test's time in this run.
struct Timing {
  TestId target = no_test;
  TestId test = no_test;
  float value = 0;  // log seconds
  float seconds = 0;
  bool measures_machine = false;  // it has a level, and is long enough to measure the machine by
};

// One target's part of a run, before its times are added to the memory.
struct TargetTimes {
  std::span<const Timing> timings;  // in order of id; never empty
  std::span<const Result> results;  // of the whole run
  float offset = 0;                 // the machine's
};

// Writes into `pace` which changes of time a set-up cost could explain, now that the target's tests were reshuffled.
void note_moved_costs(const TargetTimes& target, const Reshuffle& reshuffle, Memory& memory, GroupPace& pace);

}  // namespace regressbot::rules
