#pragma once

// The geometry of the charts. The SVG itself is in the templates, so that its labels are escaped like any other text.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/json_fwd.h"

namespace regressbot::web {

// The points of a polyline in a box of 96 by 22; "" if there are too few for a line.
std::string spark_points(std::span<const double> values);

struct DurationChart {
  struct Sample {
    std::string run;
    std::optional<double> seconds;  // absent: the run gave no duration, and leaves a gap
  };

  struct Band {
    double low = 0;
    double middle = 0;
    double high = 0;
  };

  std::vector<Sample> samples;  // oldest first
  std::optional<Band> band;
  std::optional<size_t> change;  // the first sample at a new level
};

// Places are percentages, so the chart fits any width without scaling its text. Null if no sample has a duration.
Json lay_out(const DurationChart& chart);

}  // namespace regressbot::web
