#include "rules/timing/peers.h"

#include <algorithm>
#include <cmath>

#include "rules/numbers/steps.h"
#include "rules/timing/statistics.h"

namespace regressbot::rules {
namespace {

constexpr size_t most_kept_series = 1000;  // about 4 MB

struct Peer {
  std::vector<double> swings;  // from its own baseline, in each run of the judged series
  double distance = 0;
};

// What `other` did in the runs of `series`. Nothing if it missed too many of them.
std::optional<Peer> line_up(const Series& other, const Series& series, size_t start) {
  Peer peer;
  std::vector<double> baseline;
  size_t gaps = 0;
  auto at = other.begin();
  for (size_t i = 0; i < series.size(); ++i) {
    at = std::find_if(at, other.end(), [&](const Sample& sample) { return sample.position >= series[i].position; });
    const bool is_there = at != other.end() && at->position == series[i].position;
    peer.swings.push_back(is_there ? at->value - series[i].pace : NAN);
    gaps += is_there ? 0 : 1;
    if (is_there && i < start) {
      baseline.push_back(peer.swings.back());
    }
  }
  if (gaps * runs_per_gap_of_peer > series.size()) {
    return std::nullopt;
  }
  const double level = median_of(baseline);
  for (double& swing : peer.swings) {
    swing = std::isnan(swing) ? 0 : swing - level;
  }
  return peer;
}

}  // namespace

std::vector<TestId> Peers::candidates_for(TestId id) const {
  const float shortest = static_cast<float>(std::log(context_.observe_settings.min_delta * shortest_peer));
  std::vector<TestId> candidates;
  for (TestId away = 1; away <= furthest_candidate && candidates.size() < most_candidates; ++away) {
    for (const TestId other : {id - away, id + away}) {
      if (context_.memory.tests[other].time.count >= least_shared_runs &&
          context_.memory.tests[other].time.level > shortest && !is_group(context_, other) &&
          context_.open_alerts.open_finding(Kind::slower, other) == nullptr) {
        candidates.push_back(other);
      }
    }
  }
  return candidates;
}

const Series& Peers::series_of(TestId id) {
  if (loaded_.size() > most_kept_series) {
    loaded_.clear();
  }
  const auto [entry, is_new] = loaded_.try_emplace(id);
  if (is_new) {
    entry->second = load_series(context_, id, peer_window, {0, context_.history.timeline().size()});
  }
  return entry->second;
}

std::optional<std::vector<double>> Peers::adjust(TestId id, const Series& series, size_t start) {
  if (start < least_shared_runs) {
    return std::nullopt;
  }
  std::vector<double> own(series.size());
  std::ranges::transform(series, own.begin(), [](const Sample& sample) { return sample.value - sample.pace; });
  const double level = median_of(std::span(own).first(start));
  const double limit = clip_for_likeness * spread_around(std::span(own).first(start), level);
  const auto distance_to = [&](std::span<const double> swings) {
    double sum = 0;
    for (size_t i = 0; i < start; ++i) {
      sum += std::min(std::abs(own[i] - level - swings[i]), limit);
    }
    return sum;
  };
  std::vector<Peer> peers;
  for (const TestId candidate : candidates_for(id)) {
    if (std::optional<Peer> peer = line_up(series_of(candidate), series, start)) {
      peer->distance = distance_to(peer->swings);
      peers.push_back(std::move(*peer));
    }
  }
  if (peers.size() < peers_used) {
    return std::nullopt;
  }
  std::ranges::stable_sort(peers, {}, &Peer::distance);
  std::vector<double> shared(series.size());
  std::vector<double> swings(peers_used);
  for (size_t i = 0; i < series.size(); ++i) {
    std::ranges::transform(std::span(peers).first(peers_used), swings.begin(),
                           [&](const Peer& peer) { return peer.swings[i]; });
    std::ranges::sort(swings);
    shared[i] = mean_of(std::span(swings).subspan(1, peers_used - 2));
  }
  if (distance_to(shared) > distance_to(std::vector<double>(series.size()))) {
    return std::nullopt;
  }
  std::ranges::transform(own, shared, own.begin(), std::minus());
  return own;
}

}  // namespace regressbot::rules
