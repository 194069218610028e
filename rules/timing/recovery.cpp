#include <algorithm>
#include <cmath>

#include "rules/timing/slowdown.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

// A fix may leave a test quicker than it ever was, which fits neither level and must count as the lower.
std::vector<double> no_lower_than(double floor, std::vector<double> values) {
  std::ranges::replace_if(values, [&](double value) { return value < floor; }, floor);
  return values;
}

}  // namespace

// The samples before that position, back to the step before if there was one.
Series SlowdownSearch::level_before(size_t position) const {
  Series series =
      load_series(context_, id_, recovery_window, {accepted_from_ < position ? accepted_from_ : 0, position}, except_);
  drop_before_moved_cost(series, min_delta_);
  const std::vector<double> values = series.empty() ? std::vector<double>() : PaceFit(series).adjust(series);
  if (const std::optional<size_t> start = likeliest_step(values, least_before_step);
      start && weigh_step(values, *start, rounding_in(series)).evidence >= settings_.evidence) {
    series.erase(series.begin(), series.begin() + static_cast<ptrdiff_t>(*start));
  }
  return series;
}

// The usual case, told from a handful of samples.
bool SlowdownSearch::is_plainly_still_slow(size_t first, double size) const {
  const Series latest = load_series(context_, id_, 1, {within_.end - 1, within_.end});
  if (latest.empty()) {
    return true;
  }
  const Series before = load_series(context_, id_, least_baseline, {0, first});
  return !before.empty() && std::ranges::all_of(before, [&](const Sample& old) {
    return latest[0].value - latest[0].pace - (old.value - old.pace) > size / 2;
  });
}

bool SlowdownSearch::has_recovered(const Finding& finding) const {
  const size_t first = position_of(context_.history, *finding.first_run);
  const double before = std::max(finding.evidence.before_seconds.value_or(0), min_delta_ / 10);
  const double size = std::log(finding.evidence.after_seconds.value_or(before) / before);
  if (is_plainly_still_slow(first, size)) {
    return false;
  }
  const Series recent = load_series(context_, id_, recovery_window,
                                    {position_of(context_.history, *finding.raised_run) + 1, within_.end});
  const auto needed = static_cast<size_t>(settings_.recover);
  if (recent.size() < needed) {
    return false;
  }
  const std::optional<Sample> pinned = context_.pinned && accepted_from_ == 0 ? pinned_sample() : std::nullopt;
  const Series baseline = pinned ? Series{*pinned} : level_before(first);
  if (baseline.empty()) {
    return false;
  }
  const PaceFit fit(baseline);
  const Noise noise(fit.adjust(baseline), rounding_in(baseline));
  const std::vector<double> values = no_lower_than(noise.level() - noise.spread(), fit.adjust(recent));
  // Near means under half of the rise and under the floors, so that a partial fix leaves the finding open.
  const double near =
      noise.level() + std::min(size / 2, std::max(std::log(settings_.min_ratio), std::log1p(min_delta_ / before)));
  const double enough = settings_.evidence * 0.75;  // less, as a short slow stretch says little of its own level
  for (size_t length = needed; length <= values.size() && values.back() < near; ++length) {
    const std::span<const double> latest = std::span(values).last(length);
    if (pinned) {
      return std::ranges::max(latest) < near;
    }
    if (median_of(latest) < near && noise.evidence_against(size, latest) >= enough &&
        has_left_slow_level(first, std::span(recent).last(length), size)) {
      return true;
    }
  }
  return false;
}

// A slowed test may follow its machine in a new way, so a few fast machines must not pass for a fix.
bool SlowdownSearch::has_left_slow_level(size_t first, std::span<const Sample> latest, double size) const {
  const Series slow =
      load_series(context_, id_, step_window, {first, std::min(first + step_window, latest.front().position)});
  if (slow.size() < 2 * least_baseline) {
    return true;
  }
  const PaceFit fit(slow);
  const Noise noise(fit.adjust(slow), rounding_in(slow));
  return noise.evidence_for(-size, no_lower_than(noise.level() - size, fit.adjust(latest))) >= settings_.evidence;
}

}  // namespace regressbot::rules
