#include "rules/timing/recovery.h"

#include <algorithm>
#include <cmath>

#include "rules/timing/pace.h"
#include "rules/timing/slowdown.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

// A shortcut for the usual case, which reads only a handful of samples.
bool is_plainly_still_slow(const RuleContext& context, TestId id, size_t first, double size) {
  const size_t end = context.history.timeline().size();
  const Series latest = load_series(context, id, 1, {end - 1, end});
  if (latest.empty()) {
    return true;
  }
  const Series before = load_series(context, id, least_baseline, {0, first});
  return !before.empty() && (latest[0].value - median_of(plain_values(before)) > size * 0.75 ||
                             std::ranges::all_of(before, [&](const Sample& old) {
                               return latest[0].value - latest[0].pace - (old.value - old.pace) > size * 0.75;
                             }));
}

// How many of the latest values most likely are below `middle` for good.
size_t likeliest_tail(std::span<const double> values, double middle, double limit) {
  size_t best = 0;
  double best_sum = 0;
  double sum = 0;
  for (size_t length = 1; length <= values.size(); ++length) {
    sum += std::clamp(middle - values[values.size() - length], -limit, limit);
    if (sum > best_sum) {
      best_sum = sum;
      best = length;
    }
  }
  return best;
}

// How a stretch of samples behaves, on the usual machine of that stretch.
struct Level {
  Level(const Series& samples, const Series& fitted_to, NoiseFloor floor)
      : fit(fitted_to), noise(fit.adjust(samples), floor) {}

  PaceFit fit;
  Noise noise;
};

// The log of how much likelier the latest samples are after a fix than as quick runs of a test that is still slow.
double evidence_of_a_fix(std::span<const Sample> latest, const Level& old, const Level& slow, double near) {
  const std::vector<double> beside_old = old.fit.adjust(latest);
  const std::vector<double> beside_slow = slow.fit.adjust(latest);
  double sum = 0;
  for (size_t i = 0; i < latest.size(); ++i) {
    const double elsewhere = beside_old[i] < near ? 1 / std::pow(1 + near - beside_old[i], 2) : 0;
    const double if_fixed = std::lerp(elsewhere, old.noise.density(beside_old[i]), share_of_exact_fixes);
    const double drop = std::max(slow.noise.level() - beside_slow[i], 0.0);
    const double if_slow =
        slow.noise.density(beside_slow[i]) + quick_run_chance / usual_quick_run * std::exp(-drop / usual_quick_run);
    sum += std::log(if_fixed / if_slow);
  }
  return sum * old.noise.weight(latest.size());
}

}  // namespace

bool has_recovered(const RuleContext& context, const Finding& finding, const config::RuleSettings::Slower& settings) {
  const TestId id = finding.series;
  const size_t first = position_of(context.history, *finding.first_run);
  const double min_delta = settings.min_delta_for(is_benchmark(context, id));
  const double before = std::max(finding.evidence.before_seconds.value_or(0), shortest_time(min_delta));
  const double size =
      std::max(std::log(finding.evidence.after_seconds.value_or(before) / before), std::log(settings.min_ratio));
  if (is_plainly_still_slow(context, id, first, size)) {
    return false;
  }
  const Series recent =
      load_series(context, id, recovery_window,
                  {position_of(context.history, *finding.raised_run) + 1, context.history.timeline().size()});
  const SlowdownSearch search(context, id, settings);
  const Series baseline = std::ssize(recent) < settings.recover ? Series() : search.baseline_of(finding);
  if (baseline.empty()) {
    return false;
  }
  const Level old(baseline, baseline, search.floor_of(baseline));
  const std::vector<double> values = old.fit.adjust(recent);
  // Near means under half of the rise and under the floors, so that a partial fix leaves the finding open.
  const double margin = std::min(size / 2, std::max(std::log(settings.min_ratio), std::log1p(min_delta / before)));
  const double near = old.noise.level() + margin;
  const size_t length = likeliest_tail(values, near, size / 2);
  const std::span<const Sample> latest = std::span(recent).last(length);
  const std::span<const Sample> just_before = std::span(baseline).last(std::min(baseline.size(), measured_samples));
  const double doubt = std::clamp(clear_recovery_in_noise * old.noise.spread() / size, 1.0, most_patience_to_recover);
  if (length < static_cast<size_t>(settings.recover * doubt) || values.back() >= near ||
      median_of(plain_values(latest)) >= median_of(plain_values(just_before)) + margin) {
    return false;
  }
  const bool has_settled = static_cast<double>(length) >= settings.recover * most_patience_to_recover &&
                           quantile_of(std::span(values).last(length), quantile_of_a_settled_recovery) < near;
  if (has_settled || (context.pinned && baseline.size() == 1)) {
    return true;  // a pinned run has no noise to weigh evidence by
  }
  const Series slow =
      load_series(context, id, step_window, {first, std::min(first + step_window, latest.front().position)});
  // A slowed test may follow its machine in a new way, but it takes a while to show that.
  return slow.empty() ||
         evidence_of_a_fix(latest, old,
                           Level(slow, slow.size() < 2 * least_baseline ? baseline : slow, search.floor_of(slow)),
                           near) >= settings.evidence;
}

}  // namespace regressbot::rules
