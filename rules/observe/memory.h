#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/catalog.h"
#include "core/model/id_map.h"
#include "core/model/run_info.h"
#include "rules/observe/streak_record.h"

namespace regressbot::rules {

// How often something has happened to a test for no lasting reason. Older runs count for less.
struct FlakeCounts {
  uint8_t flukes = 0;
  uint8_t chances = 0;

  void add_chance();
  void add_flukes(int count);
  double rate() const;

  // How many times in a row it must happen before flukes no longer explain it; 1 if it has had none.
  int streak_needed() const;

  bool operator==(const FlakeCounts&) const = default;
};

// A running summary of a series of log times: enough to say whether its full history is worth reading.
struct TimeLevel {
  float level = 0;
  float noise = 0;   // the mean distance from the level
  float excess = 0;  // a cumulative sum of how far recent values lay above the level, in units of noise
  float lowest = 0;  // the lowest level lately, against which creep shows
  uint16_t count = 0;
  int8_t far_streak = 0;  // values in a row far above (+) or below (-) the level

  // A rise of less than half of `least_rise` adds nothing to the excess, and a small one lowers the least noise.
  void add(float value, float least_rise);
  bool has_risen() const;

  // How far a value at `distance` from the level moves it, in units of noise from -1 to 1. A spike gives 0.
  float pull(float distance) const;

  // The noise, kept clear of zero.
  float scale() const;

  bool operator==(const TimeLevel&) const = default;
};

// What the rules remember of a test, a target or a variant. Streaks stop at the largest value that fits.
struct TestState {
  uint64_t flips = 0;  // a bit a verdict, newest lowest: set where a pass ended a failure or needed a retry
  TimeLevel time;
  // The run before each streak began. Unlike the streak's first run, this stays on the same side of a person's `accept`
  // when runs arrive late and the memory is worked out again.
  RunKey failing_after = RunKey::none;
  RunKey skipping_after = RunKey::none;
  RunKey absent_after = RunKey::none;
  RunKey last_pass = RunKey::none;  // before `failing_after` if the test was left out or skipped in between
  uint16_t failing = 0;
  uint16_t passing = 0;
  uint16_t unflipped = 0;  // verdicts since the last flip
  uint16_t shard = 0;
  FlakeCounts failures;
  FlakeCounts skips;
  FlakeCounts absences;
  uint8_t skipping = 0;
  uint8_t absent = 0;
  bool seen : 1 = false;
  bool failed_from_start : 1 = false;  // it has failed since the stream's first run
  bool failed_in_outage : 1 = false;
  bool unreached : 1 = false;  // absent because its shard was lost, a set-up failed or the runner stopped early
  bool set_up : 1 = false;     // a case, or the target of one, that a runner lists only while a set-up fails
  bool benchmark : 1 = false;
  bool timed_as_group : 1 = false;  // `time` follows its pace, not a duration of its own

  // The level of a target's or variant's pace; 0 if it has none.
  float usual_pace() const { return timed_as_group ? time.level : 0; }

  bool has_ever_passed() const { return last_pass != RunKey::none; }

  // It has been left out of more than one run, and came back.
  bool comes_and_goes() const { return absences.flukes > 1; }

  // It has too few verdicts to show whether it flakes.
  bool is_young() const;

  int flips_within(int verdicts) const;

  // It used to be there, and has not been absent for as long as `missing.confirm` can ask.
  bool may_yet_be_missed() const;

  bool operator==(const TestState&) const = default;
};

// The derived state of a stream: a function of its runs so far, and of nothing else but ObserveSettings.
struct Memory {
  struct Totals {
    FailureRecord failures;        // of steady tests
    FailureRecord young_failures;  // of tests with a short record
    LapseRecord skips;
    LapseRecord absences;    // of two runs or more
    float returns = 0;       // the recent runs that brought back many tests; older ones count for less
    uint32_t turnovers = 0;  // the first runs that lost or brought back many tests
    uint32_t runs = 0;
    uint32_t broken_runs = 0;         // in a row
    uint32_t short_runs = 0;          // in a row that lacked tests and had a file that could not be read
    uint32_t churning_runs = 0;       // in a row that dropped a name which the run before had brought
    uint32_t longest_gap = 0;         // the most runs that a test was left out of and came back
    TestId first_newcomer = no_test;  // of the last run
    uint32_t set_ups = 0;             // how many have ever failed
    RunKey broken_after = RunKey::none;
    RunKey last_run = RunKey::none;  // while a run is observed, the one before it
  } totals;
  IdMap<TestState> tests;
  std::map<TestId, TestId> former_ids;   // of renamed tests
  std::map<TestId, float> set_up_costs;  // the largest seen to move in each sharded target, in seconds

  std::string save() const;

  // Leaves out the tests that the catalog has dropped since.
  static Memory load(std::string_view bytes, const Catalog& catalog);
};

}  // namespace regressbot::rules
