#include "rules/bisect/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

namespace regressbot::rules {
namespace {

struct Rate {
  double chance;
  double weight_before;
  double weight_after;
};

// Most tests never fail before they break, and always fail afterwards. The two ends allow for a rare mishap.
constexpr std::array rates{Rate{0.002, 60, 0}, Rate{0.03, 6, 0}, Rate{0.1, 8, 4},  Rate{0.2, 10, 6},  Rate{0.32, 7, 9},
                           Rate{0.5, 5, 9},    Rate{0.7, 2, 6},  Rate{0.87, 1, 4}, Rate{0.998, 0, 60}};

// A smaller rise in the odds of failing would take thousands of runs to place, so it counts as no change.
constexpr double least_rise_in_odds = 3.5;

// Times are compared as logarithms, so these are roughly fractions of the time.
constexpr std::array noises{0.01, 0.02, 0.04, 0.07, 0.1, 0.14, 0.2, 0.3};
constexpr double least_slowdown = 0.04;
constexpr double greatest_slowdown = 6;
constexpr double between_slowdowns = 1.3;
constexpr double least_slowdown_in_noise = 1.4;  // as `least_rise_in_odds`

// A busy machine makes a run much slower now and then, and hardly ever quicker.
constexpr double chance_of_a_spike = 0.04;
constexpr double greatest_spike = 2;
constexpr double least_density = 1e-4;

constexpr double clock_resolution = 0.0005;  // reports give milliseconds
constexpr size_t time_classes = 32;

double odds_of(double chance) { return chance / (1 - chance); }
double level_of(double seconds) { return std::log(seconds + clock_resolution); }

double density_of(double excess, double noise) {
  const double usual = std::exp(-0.5 * std::pow(excess / noise, 2)) / (noise * std::sqrt(2 * std::numbers::pi));
  const double spike = excess > 0 && excess < greatest_spike ? 1 / greatest_spike : 0;
  return (1 - chance_of_a_spike) * usual + chance_of_a_spike * spike + least_density;
}

// `edges` are the levels between the classes.
Behaviour timed_behaviour(double level, double noise, std::span<const double> edges) {
  Behaviour behaviour{[=](double seconds) { return density_of(level_of(seconds) - level, noise); }, {}};
  double below = 0;
  for (const double edge : edges) {
    const double up_to = (1 - chance_of_a_spike) * 0.5 * std::erfc((level - edge) / (noise * std::numbers::sqrt2)) +
                         chance_of_a_spike * std::clamp((edge - level) / greatest_spike, 0.0, 1.0);
    behaviour.outcomes.push_back(std::max(up_to - below, 0.0));
    below = up_to;
  }
  behaviour.outcomes.push_back(std::max(1 - below, 0.0));
  return behaviour;
}

// Levels are whole numbers of steps. Only those near a measurement are worth a scenario.
std::set<long> levels_near(std::span<const double> levels, double step) {
  constexpr long steps_around = 3;
  std::set<long> near;
  for (const double level : levels) {
    for (long offset = -steps_around; offset <= steps_around; ++offset) {
      near.insert(std::lround(level / step) + offset);
    }
  }
  return near;
}

void add_scenarios(BisectModel& model, double noise, std::span<const double> levels, std::span<const double> edges) {
  const double step = noise / 1.5;
  std::map<long, size_t> places;
  const auto behaviour_at = [&](long level) {
    const auto [entry, is_new] = places.try_emplace(level, model.behaviours.size());
    if (is_new) {
      model.behaviours.push_back(timed_behaviour(static_cast<double>(level) * step, noise, edges));
    }
    return entry->second;
  };
  std::vector<long> shifts;
  const double least = std::max(least_slowdown, least_slowdown_in_noise * noise);
  for (int i = 0; least * std::pow(between_slowdowns, i) < greatest_slowdown; ++i) {
    shifts.push_back(std::lround(least * std::pow(between_slowdowns, i) / step));
  }
  const std::set<long> near = levels_near(levels, step);
  const double weight = step / static_cast<double>(shifts.size());
  for (const long level : near) {
    model.scenarios.push_back({behaviour_at(level), behaviour_at(level), step});
    for (const long shift : shifts) {
      model.scenarios.push_back({behaviour_at(level), behaviour_at(level + shift), weight});
      if (!near.contains(level - shift)) {
        model.scenarios.push_back({behaviour_at(level - shift), behaviour_at(level), weight});
      }
    }
  }
}

}  // namespace

BisectModel failure_model(std::optional<double> known_rate) {
  BisectModel model;
  const Rate* known = !known_rate ? nullptr : &*std::ranges::min_element(rates, {}, [&](const Rate& rate) {
    return std::abs(rate.chance - *known_rate);
  });
  double changed = 0;
  double unchanged = 0;
  for (size_t before = 0; before < rates.size(); ++before) {
    const Rate& rate = rates.at(before);
    model.behaviours.push_back(
        {[rate](double failed) { return failed > 0 ? rate.chance : 1 - rate.chance; }, {1 - rate.chance, rate.chance}});
    // The known rate gets half of the weight and no more, as this machine is not CI's.
    const double weight = rate.weight_before + (&rate == known ? 100 : 0);
    model.scenarios.push_back({before, before, weight + rate.weight_after});
    unchanged += model.scenarios.back().weight;
    for (size_t after = before + 1; after < rates.size(); ++after) {
      if (odds_of(rates.at(after).chance) >= least_rise_in_odds * odds_of(rate.chance) &&
          rates.at(after).weight_after > 0) {
        model.scenarios.push_back({before, after, weight * rates.at(after).weight_after});
        changed += model.scenarios.back().weight;
      }
    }
  }
  for (Scenario& scenario : model.scenarios) {
    scenario.weight /= scenario.before == scenario.after ? unchanged : changed;
  }
  return model;
}

BisectModel slowdown_model(std::span<const double> seconds) {
  std::vector<double> levels(std::max<size_t>(seconds.size(), 1));
  std::ranges::transform(seconds, levels.begin(), level_of);
  std::ranges::sort(levels);
  // The classes are finest around the median, and reach well past every measurement.
  std::vector<double> edges;
  const double median = levels[levels.size() / 2];
  for (size_t i = 0; i + 1 < time_classes; ++i) {
    edges.push_back(median + 0.05 * std::sinh(0.33 * (static_cast<double>(i) - (time_classes - 2) / 2.0)));
  }
  BisectModel model;
  for (const double noise : noises) {
    add_scenarios(model, noise, levels, edges);
  }
  return model;
}

}  // namespace regressbot::rules
