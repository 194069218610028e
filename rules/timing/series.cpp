#include "rules/timing/series.h"

#include <algorithm>
#include <cmath>

#include "rules/numbers/set_up_costs.h"
#include "rules/numbers/steps.h"
#include "rules/timing/pace.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

constexpr size_t most_runs_sampled = 3000;  // bounds the search for the samples of a test that seldom runs

std::optional<Sample> sample_of_group(const RuleContext& context, TestId id, RunKey run) {
  const GroupPace own = context.history.pace(run, id);
  if (own.seconds == 0) {
    return std::nullopt;
  }
  const TestId variant = context.catalog.variant_of(id);
  const double shared = variant == id ? 0 : context.history.pace(run, variant).offset;
  return Sample{.seconds = own.seconds, .value = own.offset + shared, .pace = shared};
}

std::optional<Sample> sample_of_test(const RuleContext& context, TestId id, RunKey run, double shortest) {
  const Result result = context.result_in(run, id);
  if (!result.is_timed()) {
    return std::nullopt;
  }
  const TestId target = context.catalog.target_of(result.test);
  const GroupPace pace = context.history.pace(run, target);
  const double seconds = result.time.seconds();
  return Sample{.seconds = seconds,
                .value = std::log(std::max(seconds, shortest)),
                .pace = pace.offset + context.history.pace(run, context.catalog.parent_of(target)).offset,
                .least_moved = pace.least_moved,
                .most_moved = pace.most_moved};
}

}  // namespace

bool is_group(const RuleContext& context, TestId id) { return context.memory.tests[id].timed_as_group; }

bool is_benchmark(const RuleContext& context, TestId id) { return context.memory.tests[id].benchmark; }

Series load_series(const RuleContext& context, TestId id, size_t most, Stretch within, Stretch except) {
  const std::span<const RunKey> timeline = context.history.timeline();
  const bool of_group = is_group(context, id);
  const double shortest = shortest_time(context.observe_settings.min_delta_for(is_benchmark(context, id)));
  Series series;
  series.reserve(most);
  for (size_t end = within.end; end > within.first && within.end - end < most_runs_sampled && series.size() < most;
       --end) {
    const size_t at = end - 1;
    if (at >= except.first && at < except.end) {
      continue;
    }
    if (auto sample = of_group ? sample_of_group(context, id, timeline[at])
                               : sample_of_test(context, id, timeline[at], shortest)) {
      sample->position = at;
      series.push_back(*sample);
    }
  }
  std::ranges::reverse(series);
  return series;
}

std::vector<double> plain_values(std::span<const Sample> samples) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), &Sample::value);
  return values;
}

double median_seconds(std::span<const Sample> samples) {
  std::vector<double> seconds(samples.size());
  std::ranges::transform(samples, seconds.begin(), &Sample::seconds);
  return median_of(seconds);
}

void drop_before_moved_cost(Series& series, double min_delta) {
  if (std::ranges::all_of(series, [](const Sample& sample) { return sample.most_moved == 0; })) {
    return;
  }
  std::vector<double> own(series.size());
  std::ranges::transform(series, own.begin(), [](const Sample& sample) { return sample.value - sample.pace; });
  const double least_jump = jumps_in_jitters * jitter_of(own);
  for (size_t i = series.size(); i-- > 1;) {
    const Sample& now = series[i];
    const double change = std::abs(now.seconds - series[i - 1].seconds * std::exp(now.pace - series[i - 1].pace));
    const bool fits = change >= std::max<double>(now.least_moved, min_delta) && change <= now.most_moved;
    if (fits && std::abs(own[i] - own[i - 1]) >= least_jump) {
      series.erase(series.begin(), series.begin() + static_cast<ptrdiff_t>(i));
      return;
    }
  }
}

double rounding_noise(std::span<const Sample> samples, double seconds) {
  for (const double ticks_a_second : {1.0, 10.0, 100.0}) {
    const auto is_on_a_tick = [&](const Sample& sample) {
      return std::abs(sample.seconds * ticks_a_second - std::rint(sample.seconds * ticks_a_second)) < 1e-9;
    };
    if (std::ranges::all_of(samples, is_on_a_tick)) {
      // An error that is spread evenly over one tick has a variance of a twelfth.
      return 1 / (std::sqrt(12.0) * std::max(seconds * ticks_a_second, 1.0));
    }
  }
  return 0;
}

PaceFit::PaceFit(std::span<const Sample> baseline) {
  std::vector<double> paces(baseline.size());
  std::vector<double> rests(baseline.size());
  std::ranges::transform(baseline, paces.begin(), &Sample::pace);
  std::ranges::transform(baseline, rests.begin(), [](const Sample& sample) { return sample.value - sample.pace; });
  usual_ = median_of(paces);
  fastest_ = std::ranges::min(paces);
  slowest_ = std::ranges::max(paces);
  // Ridge regression towards a slope of 1, on clipped values so that a spike on a slow machine does not tilt it.
  const double centre = median_of(rests);
  const double spread = std::max(spread_around(rests, centre), least_scale);
  const double mean_pace = mean_of(paces);
  double together = 0;
  double squares = std::pow(spread / slope_spread, 2);
  for (size_t i = 0; i < paces.size(); ++i) {
    together +=
        (paces[i] - mean_pace) * std::clamp(rests[i] - centre, -clip_for_slope * spread, clip_for_slope * spread);
    squares += std::pow(paces[i] - mean_pace, 2);
  }
  slope_ = std::clamp(1 + together / squares, 0.0, steepest_slope);
}

std::vector<double> PaceFit::adjust(std::span<const Sample> samples) const {
  std::vector<double> values(samples.size());
  // Beyond the machines of the baseline the test has the benefit of the doubt: it need not gain from a faster one,
  // and may lose in full on a slower one.
  std::ranges::transform(samples, values.begin(), [&](const Sample& sample) {
    const double known = std::clamp(sample.pace, fastest_, slowest_);
    return sample.value - slope_ * (known - usual_) - std::max(slope_, 1.0) * std::max(sample.pace - slowest_, 0.0);
  });
  return values;
}

}  // namespace regressbot::rules
