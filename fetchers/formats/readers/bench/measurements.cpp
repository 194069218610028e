#include "fetchers/formats/readers/bench/measurements.h"

#include <algorithm>
#include <map>

namespace regressbot::formats {

std::string benchmark_target_name(std::string_view group, const ReportBuilder& builder) {
  if (!group.empty()) {
    return std::string(group) + " (benchmarks)";
  }
  return builder.options().target.empty() ? "benchmarks" : builder.options().target;
}

Case measured_case(std::string name, std::string_view amount, double unit_seconds, ReportBuilder& builder) {
  Case record{.name = std::move(name), .seconds = builder.seconds(amount), .status = Status::passed};
  if (record.seconds) {
    *record.seconds *= unit_seconds;
  }
  return record;
}

std::vector<Case> medians_of(std::vector<Case> repeats) {
  std::vector<Case> cases;
  std::vector<std::vector<double>> times;
  std::map<std::string, size_t> places;
  for (Case& repeat : repeats) {
    const auto [entry, is_new] = places.try_emplace(repeat.name, cases.size());
    times.resize(places.size());
    if (repeat.seconds) {
      times[entry->second].push_back(*repeat.seconds);
    }
    if (is_new) {
      cases.push_back(std::move(repeat));
    } else if (Case& first = cases[entry->second]; worst_of(first.status, repeat.status) != first.status) {
      first = std::move(repeat);
    }
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    if (std::vector<double>& own = times[i]; !own.empty()) {
      std::ranges::sort(own);
      cases[i].seconds = (own[(own.size() - 1) / 2] + own[own.size() / 2]) / 2;
    }
  }
  return cases;
}

}  // namespace regressbot::formats
