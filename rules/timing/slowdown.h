#pragma once

#include <optional>

#include "rules/numbers/steps.h"
#include "rules/timing/series.h"
#include "rules/timing/shift.h"

namespace regressbot::rules {

// The likeliest rise in the time of a test, target or variant, whether or not it is enough to tell.
struct Slowdown {
  enum class Shape : uint8_t { step, creep, from_pinned, one_run };

  Shape shape = Shape::step;
  Series series;
  Shift shift;
  double added_seconds = 0;            // on the usual machine
  std::vector<double> odds_of_starts;  // of a step that is worth telling: see `weigh_starts`
  bool is_large = false;               // it passes both floors
  bool is_certain = false;             // it has enough evidence

  bool is_worth_telling() const { return is_large && is_certain; }
};

// Reads the history of one suspect.
class SlowdownSearch {
 public:
  SlowdownSearch(const RuleContext& context, TestId id, const config::RuleSettings::Slower& settings);

  // A step. With a pinned baseline it is the rise since that run, and in a one-off comparison the rise of the last run.
  std::optional<Slowdown> find() const;
  std::optional<Slowdown> find_creep() const;

  // The search as it would have been with the first `end` runs, and without that open finding.
  SlowdownSearch as_of(const Finding& finding, size_t end) const;

  // The samples that the finding rose from: back to the step before if there was one, or just the pinned run.
  Series baseline_of(const Finding& finding) const;

  NoiseFloor floor_of(const Series& series) const;

  // The latest samples. Those from before an accepted or open slow-down are left out, as they had another level.
  Series load(size_t most) const;

 private:
  std::optional<Slowdown> find_step() const;
  std::optional<Slowdown> find_step_in(Series series) const;
  std::optional<Slowdown> find_against_pinned() const;
  std::optional<Slowdown> find_in_one_run() const;
  std::optional<Sample> pinned_sample() const;
  Slowdown measure(Slowdown::Shape shape, Series series, const Shift& shift) const;

  const RuleContext& context_;
  TestId id_;
  config::RuleSettings::Slower settings_;
  double min_delta_;
  const Finding* open_;
  size_t accepted_from_ = 0;
  Stretch within_;
  Stretch except_;
};

}  // namespace regressbot::rules
