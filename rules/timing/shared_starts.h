#pragma once

#include <map>

#include "rules/timing/slowdown.h"

namespace regressbot::rules {

// One change often slows many tests, and a noisy one cannot say in just which run. So the runs in which other
// slow-downs began are likelier starts than their neighbours.
class SharedStarts {
 public:
  // Counts the runs in which the source's open slow-downs began.
  explicit SharedStarts(const RuleContext& context);

  // Counts a slow-down that is being raised.
  void add(const Slowdown& slowdown);

  // Moves the start of one that was added to where most others began, if that is within the doubt about it. Returns the
  // run of the change, which is earlier than the start if the test had no time in it.
  RunKey settle(Slowdown& slowdown);

 private:
  const RuleContext& context_;
  std::map<size_t, int> counts_;  // by position in the timeline
  std::map<size_t, RunKey> runs_;
};

}  // namespace regressbot::rules
