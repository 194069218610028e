#include "rules/timing/peers.h"

#include <algorithm>
#include <cmath>

#include "rules/numbers/steps.h"
#include "rules/timing/pace.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

struct Peer {
  TestId id = no_test;
  std::vector<double> swings;  // from its own baseline, in each run of the judged series
  double distance = 0;
};

std::vector<Peer> candidates_for(const RuleContext& context, TestId id) {
  const float shortest = static_cast<float>(std::log(context.observe_settings.min_delta * shortest_peer));
  std::vector<Peer> candidates;
  for (TestId away = 1; away <= furthest_candidate && candidates.size() < most_candidates; ++away) {
    for (const TestId other : {id - away, id + away}) {
      const TestState& state = context.memory.tests[other];
      if (state.time.count >= least_shared_runs && state.time.level > shortest && !state.timed_as_group &&
          context.open_alerts.open_finding(Kind::slower, other) == nullptr) {
        candidates.push_back({other});
      }
    }
  }
  return candidates;
}

// The judged test's swings in some of its runs, to measure others against.
class Likeness {
 public:
  Likeness(std::span<const Sample> series, size_t start) : series_(series), start_(start) {
    for (const Sample& sample : series) {
      own_.push_back(sample.value - sample.pace);
    }
    level_ = median_of(std::span(own_).first(start));
    limit_ = clip_for_likeness * spread_around(std::span(own_).first(start), level_);
  }

  const std::vector<double>& own() const { return own_; }

  double distance_to(std::span<const double> swings) const {
    double sum = 0;
    for (size_t i = 0; i < start_; ++i) {
      sum += std::min(std::abs(own_[i] - level_ - swings[i]), limit_);
    }
    return sum;
  }

  // Leaves the `most` peers that moved most like the test, of those that were in nearly all of its runs.
  void keep_nearest(const RuleContext& context, std::vector<Peer>& peers, size_t most) const {
    read_swings(context, peers);
    std::erase_if(peers, [&](const Peer& peer) {
      const auto gaps = std::ranges::count_if(peer.swings, [](double swing) { return std::isnan(swing); });
      return gaps * runs_per_gap_of_peer > series_.size();
    });
    std::vector<double> baseline;
    for (Peer& peer : peers) {
      baseline.assign(peer.swings.begin(), peer.swings.begin() + static_cast<ptrdiff_t>(start_));
      std::erase_if(baseline, [](double swing) { return std::isnan(swing); });
      const double level = median_of(baseline);
      for (double& swing : peer.swings) {
        swing = std::isnan(swing) ? 0 : swing - level;
      }
      peer.distance = distance_to(peer.swings);
    }
    std::ranges::stable_sort(peers, {}, &Peer::distance);
    peers.resize(std::min(peers.size(), most));
  }

 private:
  // Run by run, as the results of near tests lie together.
  void read_swings(const RuleContext& context, std::vector<Peer>& peers) const {
    const auto shortest = static_cast<float>(
        shortest_time(context.observe_settings.min_delta_for(is_benchmark(context, context.stream))));
    const std::span<const RunKey> timeline = context.history.timeline();
    for (Peer& peer : peers) {
      peer.swings.resize(series_.size());
    }
    for (size_t i = 0; i < series_.size(); ++i) {
      for (Peer& peer : peers) {
        const Result result = context.history.result(timeline[series_[i].position], peer.id);
        peer.swings[i] = result.is_timed()
                             ? std::log(std::max(static_cast<float>(result.time.seconds()), shortest)) - series_[i].pace
                             : NAN;
      }
    }
  }

  std::span<const Sample> series_;
  size_t start_;
  std::vector<double> own_;
  double level_ = 0;
  double limit_ = 0;
};

}  // namespace

std::optional<std::vector<double>> adjust_by_peers(const RuleContext& context, TestId id,
                                                   std::span<const Sample> series, size_t start) {
  if (start < least_shared_runs) {
    return std::nullopt;
  }
  std::vector<Peer> peers = candidates_for(context, id);
  if (start > runs_to_shortlist && peers.size() > shortlisted_peers) {
    Likeness(series.first(start).last(runs_to_shortlist), runs_to_shortlist)
        .keep_nearest(context, peers, shortlisted_peers);
  }
  const Likeness likeness(series, start);
  likeness.keep_nearest(context, peers, peers_used);
  if (peers.size() < peers_used) {
    return std::nullopt;
  }
  std::vector<double> shared(series.size());
  std::vector<double> swings(peers_used);
  for (size_t i = 0; i < series.size(); ++i) {
    std::ranges::transform(peers, swings.begin(), [&](const Peer& peer) { return peer.swings[i]; });
    std::ranges::sort(swings);
    shared[i] = mean_of(std::span(swings).subspan(1, peers_used - 2));
  }
  if (likeness.distance_to(shared) > likeness.distance_to(std::vector<double>(series.size()))) {
    return std::nullopt;
  }
  std::ranges::transform(likeness.own(), shared, shared.begin(), std::minus());
  return shared;
}

}  // namespace regressbot::rules
