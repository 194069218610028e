#pragma once

#include <optional>

#include "rules/numbers/steps.h"
#include "rules/timing/peers.h"
#include "rules/timing/series.h"
#include "rules/timing/shift.h"

namespace regressbot::rules {

// The likeliest rise in the time of a test, target or variant, whether or not it is enough to tell.
struct Slowdown {
  enum class Shape : uint8_t { step, creep, from_pinned, one_run };

  Shape shape = Shape::step;
  Series series;
  Shift shift;
  double before_seconds = 0;
  double after_seconds = 0;
  bool is_large = false;    // it passes both floors
  bool is_certain = false;  // it has enough evidence

  bool is_worth_telling() const { return is_large && is_certain; }
};

// Reads the history of one suspect.
class SlowdownSearch {
 public:
  SlowdownSearch(const RuleContext& context, TestId id, const config::RuleSettings::Slower& settings);

  // A step. With a pinned baseline it is the rise since that run, and in a one-off comparison the rise of the last run.
  std::optional<Slowdown> find(Peers& peers) const;
  std::optional<Slowdown> find_creep() const;

  // Whether the latest times are back near those from before the finding.
  bool has_recovered(const Finding& finding) const;

  // The latest samples. Those from before an accepted or open slow-down are left out, as they had another level.
  Series load(size_t most) const;

 private:
  std::optional<Slowdown> find_step(Peers& peers) const;
  std::optional<Slowdown> find_against_pinned() const;
  std::optional<Slowdown> find_in_one_run() const;
  std::optional<Sample> pinned_sample() const;
  Slowdown measure(Slowdown::Shape shape, Series series, const Shift& shift) const;
  Series level_before(size_t position) const;
  bool is_plainly_still_slow(size_t first, double size) const;
  bool has_left_slow_level(size_t first, std::span<const Sample> latest, double size) const;
  double rounding_in(const Series& series) const;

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
