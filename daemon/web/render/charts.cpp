#include "daemon/web/render/charts.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/json.h"

namespace regressbot::web {
namespace {

constexpr double spark_width = 96;
constexpr double spark_height = 22;
constexpr double most_ticks = 5;

// The smallest round step that reaches `highest` within `most_ticks`. From a minute on, round means by the clock.
double tick_step(double highest) {
  const double least = highest / most_ticks;
  if (least > 10) {
    for (const double step : {15, 30, 60, 120, 300, 600, 900, 1800}) {
      if (step >= least) {
        return step;
      }
    }
    return 3600 * std::ceil(least / 3600);
  }
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double digit = least / power;
  return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

// Both axes, from the top left. Durations start at zero, so that a step looks as large as it is.
struct Axes {
  size_t samples = 0;
  double top = 0;

  static double rounded(double share) { return std::round(share * 10000) / 100; }
  double x(double index) const { return rounded((index + 0.5) / static_cast<double>(samples)); }
  double y(double seconds) const { return rounded(1 - std::clamp(seconds, 0.0, top) / top); }
};

void add_samples(Json& layout, const DurationChart& chart, const Axes& axes) {
  std::string line;
  for (size_t i = 0; i < chart.samples.size(); ++i) {
    if (const auto& [run, seconds] = chart.samples[i]; seconds) {
      const double x = axes.x(static_cast<double>(i));
      layout["points"].push_back({{"x", x}, {"y", axes.y(*seconds)}, {"run", run}, {"seconds", *seconds}});
      line += fmt::format("{},{} ", x, axes.y(*seconds));
    }
  }
  layout["line"] = line;
  layout["first_run"] = chart.samples.front().run;
  layout["last_run"] = chart.samples.back().run;
}

}  // namespace

std::string spark_points(std::span<const double> values) {
  if (values.size() < 2) {
    return "";
  }
  const auto [lowest, highest] = std::ranges::minmax(values);
  std::string points;
  for (size_t i = 0; i < values.size(); ++i) {
    const double height = highest > lowest ? (values[i] - lowest) / (highest - lowest) : 0.5;
    points +=
        fmt::format("{:.1f},{:.1f} ", spark_width * static_cast<double>(i) / static_cast<double>(values.size() - 1),
                    spark_height * (1 - height));
  }
  return points;
}

Json lay_out(const DurationChart& chart) {
  const auto longest = std::ranges::max_element(chart.samples, {}, &DurationChart::Sample::seconds);
  if (longest == chart.samples.end() || !longest->seconds) {
    return nullptr;
  }
  const double highest = std::max(*longest->seconds, chart.band ? chart.band->high : 0);
  const double step = highest > 0 ? tick_step(highest) : 1;
  const int steps = static_cast<int>(highest / step) + 1;
  const Axes axes{.samples = chart.samples.size(), .top = steps * step};
  Json layout{{"band", nullptr}, {"change", nullptr}};
  add_samples(layout, chart, axes);
  for (int i = 0; i <= steps; ++i) {
    layout["ticks"].push_back({{"y", axes.y(i * step)}, {"seconds", i * step}});
  }
  if (chart.band) {
    const double top = axes.y(chart.band->high);
    layout["band"] = {{"y", top}, {"height", axes.y(chart.band->low) - top}, {"middle", axes.y(chart.band->middle)}};
  }
  if (chart.change) {
    const double x = axes.x(static_cast<double>(*chart.change) - 0.5);
    layout["change"] = {{"x", x}, {"run", chart.samples.at(*chart.change).run}, {"is_on_the_right", x > 50}};
  }
  return layout;
}

}  // namespace regressbot::web
