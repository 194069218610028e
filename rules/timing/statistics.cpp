#include "rules/timing/statistics.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace regressbot::rules {
namespace {

constexpr double deviations_per_median_distance = 1.4826;

std::vector<double>& scratch_values() {
  thread_local std::vector<double> values;
  return values;
}

// Moves the values that `goes_first` to the front, and counts them. Noise leaves a processor nothing to predict, so
// this has no branch on the values, which makes it twice as quick as std::partition.
template <typename Predicate>
size_t move_to_front(std::span<double> values, Predicate goes_first) {
  size_t count = 0;
  for (double& value : values) {
    const double moved = std::exchange(value, values[count]);
    values[count] = moved;
    count += goes_first(moved) ? 1 : 0;
  }
  return count;
}

// As std::nth_element, which is left to finish if the pivots have been unlucky.
void put_in_place(std::span<double> values, size_t rank) {
  for (auto tries = 2 * std::bit_width(values.size()); tries > 0 && values.size() > 3; --tries) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    const double pivot = std::clamp(values[values.size() / 2], low, high);
    size_t before = move_to_front(values, [=](double value) { return value < pivot; });
    if (before == 0) {
      before = move_to_front(values, [=](double value) { return value <= pivot; });
      if (rank < before) {
        return;
      }
    }
    values = rank < before ? values.first(before) : values.subspan(before);
    rank -= rank < before ? 0 : before;
  }
  std::ranges::nth_element(values, values.begin() + static_cast<ptrdiff_t>(rank));
}

double quantile_in_place(std::vector<double>& values, double share) {
  if (values.empty()) {
    return 0;
  }
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(place);
  put_in_place(values, static_cast<size_t>(place));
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
