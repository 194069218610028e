#include "rules/timing/shared_starts.h"

#include <algorithm>
#include <cmath>

namespace regressbot::rules {

SharedStarts::SharedStarts(const RuleContext& context) : context_(context) {
  for (const auto& [id, alert] : context.open_alerts.alerts()) {
    if (alert.kind == Kind::slower && std::ranges::any_of(alert.findings, &Finding::is_open)) {
      const RunRef& began = opening_run_of(alert);
      const size_t position = position_of(context.history, *began);
      counts_[position] += static_cast<int>(std::ranges::count_if(
          alert.findings, [&](const Finding& finding) { return finding.first_run->key == began->key; }));
      runs_.try_emplace(position, began->key);
    }
  }
}

void SharedStarts::add(const Slowdown& slowdown) {
  const size_t position = slowdown.series[slowdown.shift.start].position;
  ++counts_[position];
  runs_.try_emplace(position, context_.history.timeline()[position]);
}

RunKey SharedStarts::settle(Slowdown& slowdown) {
  const Series& series = slowdown.series;
  size_t best_position = series[slowdown.shift.start].position;
  size_t best_start = slowdown.shift.start;
  --counts_[best_position];
  double best_odds = 0;
  for (const auto& [position, others] : counts_) {
    const auto start =
        static_cast<size_t>(std::ranges::lower_bound(series, position, {}, &Sample::position) - series.begin());
    if (others == 0 || start == 0 || start >= slowdown.odds_of_starts.size()) {
      continue;
    }
    // A test that seldom runs may have slowed in any run of its gap.
    const auto gap = static_cast<double>(series[start].position - series[start - 1].position);
    const double odds = slowdown.odds_of_starts[start] + std::log(odds_for_a_shared_start * others / gap);
    if (odds > best_odds && slowdown.odds_of_starts[start] > -most_doubt_about_a_start) {
      best_odds = odds;
      best_position = position;
      best_start = start;
    }
  }
  slowdown.shift.start = best_start;
  ++counts_[best_position];
  return runs_.at(best_position);
}

}  // namespace regressbot::rules
