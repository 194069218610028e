#pragma once

#include <span>

namespace regressbot::rules {

// Each gives 0 for no values.
double mean_of(std::span<const double> values);
double median_of(std::span<const double> values);
double quantile_of(std::span<const double> values, double share);

// The median distance from `centre`, scaled to equal the standard deviation of normal values.
double spread_around(std::span<const double> values, double centre);

// The same from the 16% and 84% quantiles, which lie one standard deviation from the middle of normal values.
double spread_of_quantiles(std::span<const double> values);

// The same from the differences between neighbours, which a step or a trend does not inflate.
double jitter_of(std::span<const double> values);

}  // namespace regressbot::rules
