#pragma once

#include <optional>

#include "rules/numbers/steps.h"
#include "rules/timing/series.h"

// `slower.budget`: an absolute limit on what the clock shows, whatever the machine and however the time got there.
namespace regressbot::rules {

// The latest samples of a test that are all on one side of its budget.
struct BudgetStreak {
  Series series;
  size_t start = 0;  // in `series`
  bool is_over = false;
  size_t needed = 0;  // how long it must be: `confirm` or `recover`, or more for a test that often crosses its budget

  size_t length() const { return series.size() - start; }
  bool holds() const { return length() >= needed; }
};

// Nothing if the test has no budget or no times. A whole target's time has no budget if its tests are listed.
std::optional<BudgetStreak> find_budget_streak(const RuleContext& context, TestId id,
                                               const config::RuleSettings::Slower& settings,
                                               size_t most_samples = budget_window);

}  // namespace regressbot::rules
