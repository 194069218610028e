#pragma once

#include <span>
#include <vector>

#include "rules/rule_context.h"

namespace regressbot::rules {

// One run's time of a test, or the pace of a whole target or variant.
struct Sample {
  size_t position = 0;  // in the timeline
  double seconds = 0;
  double value = 0;       // log seconds; for a group, its pace
  double pace = 0;        // the part of `value` that its neighbours had too
  float least_moved = 0;  // as in GroupPace
  float most_moved = 0;
};

// Oldest first.
using Series = std::vector<Sample>;

// Positions in the timeline, from `first` up to but not including `end`.
struct Stretch {
  size_t first = 0;
  size_t end = 0;
};

bool is_group(const RuleContext& context, TestId id);
bool is_benchmark(const RuleContext& context, TestId id);

// The last `most` samples in `within` that are not in `except`.
Series load_series(const RuleContext& context, TestId id, size_t most, Stretch within, Stretch except = {});

std::vector<double> plain_values(std::span<const Sample> samples);
double median_seconds(std::span<const Sample> samples);

// Drops the samples from before a set-up cost last moved to or from the test: it has had another level since.
void drop_before_moved_cost(Series& series, double min_delta);

// The standard deviation that rounding alone gives a log time of about `seconds`.
double rounding_noise(std::span<const Sample> samples, double seconds);

// How a series follows its machine, learned from its baseline. A test that sleeps does not follow it at all.
class PaceFit {
 public:
  explicit PaceFit(std::span<const Sample> baseline);

  // What the samples' values would have been on the baseline's usual machine.
  std::vector<double> adjust(std::span<const Sample> samples) const;

 private:
  double usual_ = 0;
  double fastest_ = 0;
  double slowest_ = 0;
  double slope_ = 1;
};

}  // namespace regressbot::rules
