#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/model/alert.h"
#include "core/model/results.h"

namespace regressbot::rules {

// What one run did to the times of a whole variant or target.
struct GroupPace {
  TestId group = no_test;
  float offset = 0;   // log of how much longer its tests took than usual; a target's is on top of its variant's
  float seconds = 0;  // the total of the tests that gave the offset; 0 if too few did
  // If the target's tests were dealt anew: a change of between so many seconds is a set-up cost that moved.
  float least_moved = 0;
  float most_moved = 0;
};

// In order of id. Groups with nothing to say are left out.
using Pace = std::vector<GroupPace>;

// All zero if the group is not there.
GroupPace find_pace(const Pace& pace, TestId group);

// One stream's past, as the rules see it: from a database, or from memory in a replay.
class History {
 public:
  virtual ~History() = default;

  // The judged runs, oldest first. While a run is judged, it is the last.
  virtual std::span<const RunKey> timeline() = 0;

  virtual RunRef run(RunKey key) = 0;
  virtual Result result(RunKey run, TestId test) = 0;
  virtual std::string note(RunKey run, TestId test, NoteList list) = 0;
  virtual GroupPace pace(RunKey run, TestId group) = 0;
  virtual std::optional<Finding> last_resolved(Kind kind, TestId series) = 0;
  virtual std::optional<Finding> last_accepted(Kind kind, TestId series) = 0;
};

// How many runs of the timeline come before `run`, even if retention has taken `run` itself out of it.
size_t position_of(History& history, const RunInfo& run);

// The run of the timeline that follows `before`, which need not be in it any more. The first if `before` is none.
RunKey run_after(History& history, RunKey before);

}  // namespace regressbot::rules
