#include "rules/timing/statistics.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

namespace regressbot::rules {
namespace {

constexpr double deviations_per_median_distance = 1.4826;

std::vector<double>& scratch_values() {
  thread_local std::vector<double> values;
  return values;
}

double quantile_in_place(std::vector<double>& values, double share) {
  if (values.empty()) {
    return 0;
  }
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(place);
  std::nth_element(values.begin(), below, values.end());
  const double beyond = place - std::floor(place);
  return beyond == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, values.end()), beyond);
}

}  // namespace

double mean_of(std::span<const double> values) {
  return values.empty() ? 0 : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double median_of(std::span<const double> values) { return quantile_of(values, 0.5); }

double quantile_of(std::span<const double> values, double share) {
  scratch_values().assign(values.begin(), values.end());
  return quantile_in_place(scratch_values(), share);
}

double spread_around(std::span<const double> values, double centre) {
  std::vector<double>& distances = scratch_values();
  distances.resize(values.size());
  std::ranges::transform(values, distances.begin(), [&](double value) { return std::abs(value - centre); });
  return deviations_per_median_distance * quantile_in_place(distances, 0.5);
}

double spread_of_quantiles(std::span<const double> values) {
  return (quantile_of(values, 0.84) - quantile_of(values, 0.16)) / 2;
}

double jitter_of(std::span<const double> values) {
  std::vector<double>& distances = scratch_values();
  distances.clear();
  for (size_t i = 1; i < values.size(); ++i) {
    distances.push_back(std::abs(values[i] - values[i - 1]));
  }
  return deviations_per_median_distance * quantile_in_place(distances, 0.5) / std::numbers::sqrt2;
}

}  // namespace regressbot::rules
