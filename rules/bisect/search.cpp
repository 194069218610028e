#include "rules/bisect/search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "rules/bisect/model.h"

namespace regressbot::rules {
namespace {

// Blaming the wrong commit does more harm than blaming none.
constexpr double certain_of_a_culprit = 0.985;
constexpr double certain_of_no_change = 0.96;
constexpr double chance_of_no_change = 0.1;

// A scenario that is this much less likely than the best, as a logarithm, has no say in what to run next.
constexpr double negligible = -12;

// Culprits that every trial so far treats alike. The first group is that nothing changed.
struct Group {
  std::vector<bool> is_after;  // for each commit that was measured
  double log_evidence = 0;
  std::vector<double> before;  // the chances of the next measurement on a commit without the change...
  std::vector<double> after;   // ...and with it
};

double entropy_of(std::span<const double> chances) {
  return std::accumulate(chances.begin(), chances.end(), 0.0,
                         [](double sum, double chance) { return chance > 0 ? sum - chance * std::log(chance) : sum; });
}

void add_scaled(std::vector<double>& sum, std::span<const double> more, double scale) {
  sum.resize(more.size());
  for (size_t i = 0; i < more.size(); ++i) {
    sum[i] += scale * more[i];
  }
}

class Weighing {
 public:
  Weighing(const CommitGraph& graph, const BisectQuestion& question, std::span<const Trial> trials) : graph_(graph) {
    std::vector<double> all;
    for (const Trial& trial : trials) {
      if (trial.measurement) {
        measured_[trial.commit].push_back(*trial.measurement);
        all.push_back(*trial.measurement);
      } else {
        skipped_.insert(trial.commit);
      }
    }
    model_ = question.is_about_time ? slowdown_model(all) : failure_model(question.known_rate);
    for (const auto& [commit, measurements] : measured_) {
      std::vector<double>& sums = log_likelihoods_.emplace_back();
      for (const Behaviour& behaviour : model_.behaviours) {
        sums.push_back(std::transform_reduce(measurements.begin(), measurements.end(), 0.0, std::plus(),
                                             [&](double each) { return std::log(behaviour.likelihood(each)); }));
      }
    }
    form_groups();
    for (Group& group : groups_) {
      weigh(group);
    }
  }

  Belief belief() const {
    Belief belief;
    const double best = std::ranges::max_element(groups_, {}, &Group::log_evidence)->log_evidence;
    for (size_t culprit = 0; culprit < graph_.size(); ++culprit) {
      const double prior =
          culprit == 0 ? chance_of_no_change : (1 - chance_of_no_change) / static_cast<double>(graph_.size() - 1);
      belief.chances.push_back(prior * std::exp(groups_[group_of_[culprit]].log_evidence - best));
    }
    const double total = std::reduce(belief.chances.begin(), belief.chances.end());
    std::ranges::for_each(belief.chances, [&](double& chance) { chance /= total; });
    if (!belief.is_certain() && chance_with_its_twins(belief) < certain_of_a_culprit) {
      belief.next = most_telling(belief.chances);
    }
    return belief;
  }

 private:
  void form_groups() {
    groups_.push_back({.is_after = std::vector<bool>(measured_.size())});
    group_of_.push_back(0);
    std::map<std::vector<bool>, size_t> places;
    for (size_t culprit = 1; culprit < graph_.size(); ++culprit) {
      std::vector<bool> is_after;
      is_after.reserve(measured_.size());
      for (const auto& [commit, measurements] : measured_) {
        is_after.push_back(graph_.contains(commit, culprit));
      }
      const auto [place, is_new] = places.try_emplace(is_after, groups_.size());
      if (is_new) {
        groups_.push_back({.is_after = std::move(is_after)});
      }
      group_of_.push_back(place->second);
    }
  }

  void weigh(Group& group) const {
    std::vector<double> before(model_.behaviours.size());
    std::vector<double> after(before.size());
    for (size_t i = 0; i < log_likelihoods_.size(); ++i) {
      add_scaled(group.is_after[i] ? after : before, log_likelihoods_[i], 1);
    }
    const auto fit_of = [&](const Scenario& scenario) {
      const bool applies = (scenario.before == scenario.after) == (&group == groups_.data());
      return applies && scenario.weight > 0 ? before[scenario.before] + after[scenario.after] : -HUGE_VAL;
    };
    const double best = fit_of(*std::ranges::max_element(model_.scenarios, {}, fit_of));
    std::vector<double> shares_before(before.size());
    std::vector<double> shares_after(before.size());
    double total = 0;
    for (const Scenario& scenario : model_.scenarios) {
      if (const double fit = fit_of(scenario) - best; fit > negligible) {
        const double share = scenario.weight * std::exp(fit);
        total += share;
        shares_before[scenario.before] += share;
        shares_after[scenario.after] += share;
      }
    }
    group.log_evidence = best + std::log(total);
    for (size_t i = 0; i < before.size(); ++i) {
      add_scaled(group.before, model_.behaviours[i].outcomes, shares_before[i] / total);
      add_scaled(group.after, model_.behaviours[i].outcomes, shares_after[i] / total);
    }
  }

  // Whether a change there would be in all the commits that can be run, or in none.
  bool would_show_in_no_run(size_t culprit) const {
    const auto has_it = [&](size_t commit) { return graph_.contains(commit, culprit); };
    auto testable = std::views::iota(size_t{0}, graph_.size()) |
                    std::views::filter([&](size_t commit) { return !skipped_.contains(commit); });
    return std::ranges::all_of(testable, has_it) ||
           (skipped_.contains(culprit) && std::ranges::none_of(testable, has_it));
  }

  // Skipped commits can leave several suspects that no run could tell apart, from each other or from no change.
  double chance_with_its_twins(const Belief& belief) const {
    const size_t likeliest = belief.likeliest();
    const bool looks_unchanged = likeliest == 0 || would_show_in_no_run(likeliest);
    double chance = 0;
    for (size_t other = 0; other < graph_.size(); ++other) {
      if (looks_unchanged) {
        chance += other == 0 || would_show_in_no_run(other) ? belief.chances[other] : 0;
        continue;
      }
      bool is_twin = group_of_[other] == group_of_[likeliest];
      for (size_t commit = std::min(other, likeliest); is_twin && commit < graph_.size(); ++commit) {
        is_twin = skipped_.contains(commit) || graph_.contains(commit, other) == graph_.contains(commit, likeliest);
      }
      chance += is_twin ? belief.chances[other] : 0;
    }
    return chance;
  }

  // What a run of the commit is expected to tell about the culprit.
  double information_from(size_t commit, std::span<const double> chances, std::span<const double> of_groups,
                          std::span<const std::pair<double, double>> entropies) const {
    std::vector<double> after(groups_.size());
    for (size_t culprit = 1; culprit <= commit; ++culprit) {
      after[group_of_[culprit]] += graph_.contains(commit, culprit) ? chances[culprit] : 0;
    }
    std::vector<double> outcomes;
    double noise = 0;
    for (size_t i = 0; i < groups_.size(); ++i) {
      const double before = std::max(of_groups[i] - after[i], 0.0);
      add_scaled(outcomes, groups_[i].before, before);
      add_scaled(outcomes, groups_[i].after, after[i]);
      noise += before * entropies[i].first + after[i] * entropies[i].second;
    }
    return entropy_of(outcomes) - noise;
  }

  // Commits that cannot be built come in stretches, and the more were met, the longer those may be.
  double chance_of_testable(size_t commit) const {
    double chance = 1;
    for (const size_t skipped : skipped_) {
      const double distance = std::abs(static_cast<double>(commit) - static_cast<double>(skipped));
      chance = std::min(chance, 1 - std::exp(-distance / static_cast<double>(skipped_.size())));
    }
    return measured_.contains(commit) && !skipped_.contains(commit) ? 1 : chance;
  }

  std::optional<size_t> most_telling(std::span<const double> chances) const {
    std::vector<double> of_groups(groups_.size());
    for (size_t culprit = 0; culprit < chances.size(); ++culprit) {
      of_groups[group_of_[culprit]] += chances[culprit];
    }
    std::vector<std::pair<double, double>> entropies;
    entropies.reserve(groups_.size());
    for (const Group& group : groups_) {
      entropies.emplace_back(entropy_of(group.before), entropy_of(group.after));
    }
    std::optional<size_t> next;
    double most = 1e-7;
    for (size_t commit = 0; commit < graph_.size(); ++commit) {
      if (const double gain = chance_of_testable(commit) * information_from(commit, chances, of_groups, entropies);
          gain > most) {
        most = gain;
        next = commit;
      }
    }
    return next;
  }

  const CommitGraph& graph_;
  BisectModel model_;
  std::map<size_t, std::vector<double>> measured_;
  std::set<size_t> skipped_;
  std::vector<std::vector<double>> log_likelihoods_;  // for each of `measured_`, under each behaviour
  std::vector<Group> groups_;
  std::vector<size_t> group_of_;
};

}  // namespace

CommitGraph::CommitGraph(const std::vector<std::vector<size_t>>& parents) : contains_(1, {false}) {
  for (const std::vector<size_t>& own : parents) {
    std::vector<bool> has = own.empty() ? std::vector<bool>() : contains_.at(own.front());
    has.resize(contains_.size() + 1);
    has.back() = true;
    for (size_t i = 1; i < own.size(); ++i) {
      for (size_t commit = 1; commit <= own[i]; ++commit) {
        has[commit] = has[commit] || contains_[own[i]][commit];
      }
    }
    contains_.push_back(std::move(has));
  }
}

size_t Belief::likeliest() const { return std::ranges::max_element(chances) - chances.begin(); }

bool Belief::is_certain() const {
  return chances[likeliest()] >= (likeliest() == 0 ? certain_of_no_change : certain_of_a_culprit);
}

Belief weigh_trials(const CommitGraph& graph, const BisectQuestion& question, std::span<const Trial> trials) {
  return Weighing(graph, question, trials).belief();
}

}  // namespace regressbot::rules
