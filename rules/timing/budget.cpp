#include "rules/timing/budget.h"

#include <algorithm>

namespace regressbot::rules {

std::optional<BudgetStreak> find_budget_streak(const RuleContext& context, TestId id,
                                               const config::RuleSettings::Slower& settings, size_t most_samples) {
  if (!settings.budget || is_group(context, id)) {
    return std::nullopt;
  }
  BudgetStreak streak{.series = load_series(context, id, most_samples, {0, context.history.timeline().size()})};
  if (streak.series.empty()) {
    return std::nullopt;
  }
  const auto is_over = [&](const Sample& sample) { return sample.seconds > *settings.budget; };
  streak.is_over = is_over(streak.series.back());
  streak.start = streak.series.size();
  while (streak.start > 0 && is_over(streak.series[streak.start - 1]) == streak.is_over) {
    --streak.start;
  }
  // Its earlier crossings that were short say how long one can be by chance.
  FlakeCounts crossings;
  int length = 0;
  const int least = streak.is_over ? settings.confirm : settings.recover;
  for (const Sample& sample : std::span(streak.series).first(streak.start)) {
    crossings.add_chance();
    if (is_over(sample) == streak.is_over) {
      ++length;
    } else {
      crossings.add_flukes(length < least ? length : 0);
      length = 0;
    }
  }
  streak.needed = context.is_one_off ? 1 : std::max(least, crossings.flukes > 1 ? crossings.streak_needed() : 1);
  return streak;
}

}  // namespace regressbot::rules
