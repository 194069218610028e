#include "rules/timing/shift.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "rules/numbers/steps.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

// Student's t with 5 degrees of freedom.
double bell(double distance, double width) {
  const double base = 1 + distance * distance / (5 * width * width);
  return 0.3796 / (width * base * base * base);
}

double lag_correlation(std::span<const double> values, double centre, double limit) {
  double together = 0;
  double squares = 1e-12;
  double previous = 0;
  for (const double value : values) {
    const double distance = std::clamp(value - centre, -limit, limit);
    together += distance * previous;
    squares += distance * distance;
    previous = distance;
  }
  return together / squares;
}

// The mean, with values clipped to `limit` from the median. It is as safe from spikes as the median, and steadier.
double robust_mean(std::span<const double> values, double limit) {
  const double middle = median_of(values);
  double sum = 0;
  for (const double value : values) {
    sum += std::clamp(value - middle, -limit, limit);
  }
  return middle + sum / static_cast<double>(values.size());
}

// Where a flat line turns into the straight rise that fits best.
size_t start_of_rise(std::span<const double> values) {
  const double mean = mean_of(values);
  const auto count = static_cast<double>(values.size());
  size_t best = 1;
  double best_fit = 0;
  for (size_t start = 1; start + shortest_creep / 2 < values.size(); ++start) {
    double sum = 0;
    double squares = 0;
    double together = 0;
    for (size_t i = start; i < values.size(); ++i) {
      const auto height = static_cast<double>(i - start + 1);
      sum += height;
      squares += height * height;
      together += height * (values[i] - mean);
    }
    if (const double fit = together / std::sqrt(squares - sum * sum / count); fit > best_fit) {
      best_fit = fit;
      best = start;
    }
  }
  return best;
}

std::optional<Shift> creep_over(std::span<const double> values, NoiseFloor floor) {
  const size_t part = values.size() / creep_parts;
  const double noise = std::max({jitter_of(values), floor.rounding, floor.least / 2});
  std::array<double, creep_parts> levels{};
  for (size_t i = 0; i < creep_parts; ++i) {
    levels[i] = robust_mean(values.last((creep_parts - i) * part).first(part), noise);
  }
  const double size = levels.back() - levels.front();
  const double doubt = noise * std::sqrt(variance_between_parts / static_cast<double>(part));
  double weakest = size;
  for (size_t i = 1; i < creep_parts; ++i) {
    weakest = std::min(weakest, levels[i] - levels[i - 1]);
  }
  // A rise that is not spread over every part is a step, or the wandering of a noisy series.
  if (size < least_creep_in_noise * noise || weakest < least_share_of_creep * size || weakest < doubt) {
    return std::nullopt;
  }
  return Shift{.level = levels.front(),
               .noise = noise,
               .size = size,
               .sure_size = size - doubt,
               .evidence = std::pow(size / doubt, 2) / creep_discount};
}

}  // namespace

Noise::Noise(std::span<const double> baseline, NoiseFloor floor)
    : baseline_(baseline.begin(), baseline.end()), level_(median_of(baseline)) {
  const auto count = static_cast<double>(baseline.size());
  // The quantiles notice a second level that the median distance overlooks.
  const double measured = std::max(spread_around(baseline, level_), trust_in_quantiles * spread_of_quantiles(baseline));
  // A time near the edge of a rounding step flickers between two values.
  const bool has_flickered = std::ranges::min(baseline) != std::ranges::max(baseline);
  spread_ = std::max({measured * (1 + luck_of_short_baseline / count),
                      floor.rounding * (has_flickered ? 1 : rounding_of_constant_time), floor.least});
  level_ = robust_mean(baseline, spread_);
  // Chance alone gives a correlation of about 1 over the root of the count.
  const double correlation =
      std::max(0.0, lag_correlation(baseline, level_, clip_for_likeness * spread_) - 1 / std::sqrt(count));
  independence_ = (1 - correlation) / (1 + correlation);
}

double Noise::density(double value) const {
  double near_past = 0;
  for (const double past : baseline_) {
    near_past += bell(value - past, smoothing * spread_);
  }
  const double distance = value - level_;
  const double spike = (distance > 0 ? spike_chance : dip_chance) / std::pow(1 + std::abs(distance), 2);
  return share_of_past * near_past / static_cast<double>(baseline_.size()) +
         (1 - share_of_past) * bell(distance, bell_width * spread_) + spike;
}

double Noise::evidence_for(double shift, std::span<const double> values) const {
  double sum = 0;
  for (const double value : values) {
    sum += std::log(density(value - shift) / density(value));
  }
  return sum * weight(values.size());
}

double Noise::weight(size_t count) const {
  // The baseline's own level is uncertain too, and no number of later values makes up for that.
  const auto before = static_cast<double>(baseline_.size());
  return independence_ * before / (before + static_cast<double>(count));
}

std::optional<size_t> likeliest_step(std::span<const double> values, size_t least_after) {
  if (values.size() < least_before_step + least_after) {
    return std::nullopt;
  }
  // Least squares, on values clipped to the range between the old level and the latest one.
  const double margin = jitter_of(values);
  const size_t longest = std::min(values.size() - least_before_step, most_after_step);
  const double low = quantile_of(values.first(values.size() - longest), old_level_quantile) - margin;
  const double high = std::max(low, median_of(values.last(least_after)) + margin);
  double total = 0;
  for (const double value : values) {
    total += std::clamp(value, low, high);
  }
  const auto count = static_cast<double>(values.size());
  std::optional<size_t> best;
  double best_fit = 0;
  double after = 0;
  for (size_t length = 1; length <= longest; ++length) {
    after += std::clamp(values[values.size() - length], low, high);
    const auto part = static_cast<double>(length);
    const double fit = (after - total * part / count) / std::sqrt(part * (count - part));
    if (fit > best_fit) {
      best_fit = fit;
      best = values.size() - length;
    }
  }
  return best && values.size() - *best >= least_after ? best : std::nullopt;
}

std::optional<size_t> last_jump(std::span<const double> values, size_t least_after) {
  const double gap = gap_of_a_clean_jump * std::max(jitter_of(values), least_scale);
  for (size_t at = values.size() - std::min(values.size(), least_after); at >= least_baseline; --at) {
    const auto before = std::ranges::minmax(values.subspan(at - least_baseline, least_baseline));
    const auto after = std::ranges::minmax(values.subspan(at, least_baseline));
    if (after.min > before.max + gap || after.max < before.min - gap) {
      return at;
    }
  }
  return std::nullopt;
}

Shift weigh_step(std::span<const double> values, size_t start, NoiseFloor floor) {
  const Noise noise(values.first(start), floor);
  const std::span<const double> after = values.subspan(start);
  const double size = robust_mean(after, noise.spread()) - noise.level();
  const double doubt =
      noise.spread() * std::sqrt(1 / static_cast<double>(after.size()) + 1 / static_cast<double>(start));
  const bool holds = after.back() > noise.level() + size / 2;
  return {.start = start,
          .level = noise.level(),
          .noise = noise.spread(),
          .size = size,
          .sure_size = size - doubt,
          .evidence = holds && size > 0 ? noise.evidence_for(size, after) : 0};
}

bool outlasts_slow_spells(std::span<const double> values, const Shift& shift, size_t confirm) {
  const size_t held = values.size() - shift.start;
  const double wildness = std::clamp((shift.noise - noisy) / (very_noisy - noisy), 0.0, 1.0);
  if (held < confirm + std::lround(wildness * static_cast<double>(confirm))) {
    return false;
  }
  if (shift.size < clear_of_noise * shift.noise) {
    return true;  // the noise reaches such times anyway, and the evidence allows for that
  }
  const double level = median_of(values.first(shift.start));
  const auto is_at_new_level = [&](double value) { return std::abs(value - level - shift.size) < shift.size / 4; };
  const auto leaps = static_cast<size_t>(std::ranges::count_if(values.first(shift.start), is_at_new_level));
  const size_t needed = confirm + std::min(leaps, confirm);
  return held >= needed && std::ranges::min(values.last(needed)) > level + shift.size / 2;
}

std::vector<double> weigh_starts(std::span<const double> values, const Shift& shift, NoiseFloor floor) {
  const Noise noise(values.first(shift.start), floor);
  std::vector<double> odds(values.size());
  for (size_t i = shift.start + 1; i < values.size(); ++i) {
    odds[i] = odds[i - 1] - noise.evidence_for(shift.size, values.subspan(i - 1, 1));
  }
  for (size_t i = shift.start; i-- > 0;) {
    odds[i] = odds[i + 1] + noise.evidence_for(shift.size, values.subspan(i, 1));
  }
  return odds;
}

std::optional<Shift> find_creep(std::span<const double> values, NoiseFloor floor) {
  std::optional<Shift> largest;
  for (size_t length = values.size(); length >= shortest_creep;
       length = static_cast<size_t>(static_cast<double>(length) * next_creep_span)) {
    if (const std::optional<Shift> creep = creep_over(values.last(length), floor);
        creep && (!largest || creep->sure_size > largest->sure_size)) {
      largest = creep;
    }
  }
  if (largest) {
    largest->start = start_of_rise(values);
  }
  return largest;
}

}  // namespace regressbot::rules
