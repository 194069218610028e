#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// "cart (benchmarks)". Tests need a higher floor for a slowdown, so they must not share a target with benchmarks.
// Without `group` it is the caller's name for the target, or "benchmarks".
std::string benchmark_target_name(std::string_view group, const ReportBuilder& builder);

// A benchmark that ran. `amount` is its time in a unit of `unit_seconds`, and may be empty.
Case measured_case(std::string name, std::string_view amount, double unit_seconds, ReportBuilder& builder);

// One case for each name, in the order of first appearance, with the worst status and the median time of its repeats.
std::vector<Case> medians_of(std::vector<Case> repeats);

}  // namespace regressbot::formats
