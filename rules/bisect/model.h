#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

// How a test may behave before and after the commit that changed it.
namespace regressbot::rules {

// One way for it to behave: a chance of failing, or a usual time with its noise.
struct Behaviour {
  std::function<double(double)> likelihood;  // of a measurement
  std::vector<double> outcomes;              // the chances of the next measurement, in a few classes
};

// That it behaved as `before` and then as `after`. They are the same if nothing changed.
struct Scenario {
  size_t before = 0;
  size_t after = 0;
  double weight = 0;  // before any run; those with a change weigh as much in all as those without
};

struct BisectModel {
  std::vector<Behaviour> behaviours;
  std::vector<Scenario> scenarios;
};

// A measurement is 1 for a failure and 0 for a pass. `known_rate` is how often the test failed in its earlier history.
BisectModel failure_model(std::optional<double> known_rate);

// A measurement is in seconds. The levels that are considered depend on those so far.
BisectModel slowdown_model(std::span<const double> seconds);

}  // namespace regressbot::rules
