#pragma once

#include <span>

#include "rules/timing/series.h"

namespace regressbot::rules {

// What a clock showed before and after a rise, with nothing taken out for the machine.
struct MeasuredTimes {
  double before = 0;
  double after = 0;
};

// The medians over those samples' runs. For a group they are summed over the tests that it has now and had then.
MeasuredTimes measure_times(const RuleContext& context, TestId id, std::span<const Sample> before,
                            std::span<const Sample> after);

}  // namespace regressbot::rules
