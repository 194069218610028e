#include "rules/timing/measured.h"

#include <algorithm>

#include "rules/numbers/steps.h"
#include "rules/timing/pace.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

std::span<const Sample> latest(std::span<const Sample> samples, size_t most) {
  return samples.last(std::min(samples.size(), most));
}

std::vector<double> seconds_in(const RuleContext& context, TestId test, std::span<const Sample> runs) {
  std::vector<double> seconds;
  for (const Sample& run : runs) {
    if (const Result result = context.result_in(context.history.timeline()[run.position], test); result.is_timed()) {
      seconds.push_back(result.time.seconds());
    }
  }
  return seconds;
}

}  // namespace

MeasuredTimes measure_times(const RuleContext& context, TestId id, std::span<const Sample> before,
                            std::span<const Sample> after) {
  if (!is_group(context, id)) {
    return {median_seconds(latest(before, measured_samples)), median_seconds(latest(after, measured_samples))};
  }
  // A group's history is costly to read, and its sum is steadier than one test's time.
  const double shortest = shortest_time(context.observe_settings.min_delta_for(is_benchmark(context, id)));
  MeasuredTimes total;
  for (const Result& result : context.results.results) {
    const bool is_member = id == context.stream || context.catalog.parent_of(result.test) == id;
    if (is_member && result.is_timed() && result.time.seconds() > shortest) {
      const std::vector<double> old_times = seconds_in(context, result.test, latest(before, least_baseline));
      const std::vector<double> new_times = seconds_in(context, result.test, latest(after, least_baseline));
      if (!old_times.empty() && !new_times.empty()) {
        total = {total.before + median_of(old_times), total.after + median_of(new_times)};
      }
    }
  }
  return total;
}

}  // namespace regressbot::rules
