#pragma once

#include <optional>
#include <span>
#include <vector>

// Changes of level in a series of log times, oldest first.
namespace regressbot::rules {

// The least noise that a series is taken to have, as standard deviations.
struct NoiseFloor {
  double rounding = 0;  // what rounding alone gives it
  double least = 0;     // what any machine does
};

// What a series looks like when nothing has changed: half its own past values, smoothed, which covers two-level times
// and lopsided noise; half a bell with heavy tails, which covers what the past has not shown yet; and a rare spike.
class Noise {
 public:
  Noise(std::span<const double> baseline, NoiseFloor floor);

  double level() const { return level_; }
  double spread() const { return spread_; }

  // The log of how much likelier `values` are if the level is higher by `shift` than if it is unchanged.
  double evidence_for(double shift, std::span<const double> values) const;

  // How likely one value is if nothing has changed.
  double density(double value) const;

  // What each of `count` later values counts for: under 1 if the baseline is short, or its values resemble their
  // neighbours.
  double weight(size_t count) const;

 private:
  std::vector<double> baseline_;
  double level_ = 0;
  double spread_ = 0;
  double independence_ = 1;  // what one value counts for: under 1 if each resembles the one before
};

struct Shift {
  size_t start = 0;      // the index of the first value at the new level
  double level = 0;      // before it
  double noise = 0;      // as a standard deviation
  double size = 0;       // the rise
  double sure_size = 0;  // the rise, less the doubt about it
  double evidence = 0;
};

// Where the latest values most likely stepped up, with at least `least_after` of them from there on.
std::optional<size_t> likeliest_step(std::span<const double> values, size_t least_after);

// Where the values last jumped cleanly, up or down, with at least `least_after` of them from there on.
std::optional<size_t> last_jump(std::span<const double> values, size_t least_after);

// Weighs a step at `start`.
Shift weigh_step(std::span<const double> values, size_t start, NoiseFloor floor);

// Whether a step has held for longer than this series' own slow spells would: `confirm` values, or more if it is very
// noisy or has leapt to that level before.
bool outlasts_slow_spells(std::span<const double> values, const Shift& shift, size_t confirm);

// The log of how much likelier the step is to have come at each index of `values` than at its own start.
std::vector<double> weigh_starts(std::span<const double> values, const Shift& shift, NoiseFloor floor);

// A steady rise that lasts to the end, if there is one. Its evidence is on the same scale as a step's.
std::optional<Shift> find_creep(std::span<const double> values, NoiseFloor floor);

}  // namespace regressbot::rules
