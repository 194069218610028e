#include "rules/pace.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "rules/statistics.h"

namespace regressbot::rules {
namespace {

// With fewer tests than this, a change in two of them could pass for the machine's.
constexpr size_t least_group = 5;

constexpr float far_drop_in_scales = 5;
constexpr int creep_check_interval = 4;

// A test's time in this run.
struct Timing {
  TestId target = no_test;
  TestId test = no_test;
  float value = 0;  // log seconds
  float seconds = 0;
  bool tells_pace = false;  // it has a level, and is long enough to measure the machine by
};

struct Vote {
  float offset = 0;
  size_t weight = 0;
};

// When a group's members disagree, the machine is taken to be as near its usual pace as this share of them allows.
// So if half of them slow down, they are blamed, and the group only if nearly all do.
constexpr double quorum = 0.3;

float count_votes(std::vector<Vote>& votes, float usual) {
  std::ranges::sort(votes, {}, &Vote::offset);
  double total = 0;
  for (const Vote& vote : votes) {
    total += static_cast<double>(vote.weight);
  }
  const auto offset_at = [&](double share) {
    double below = 0;
    return std::ranges::find_if(
               votes, [&](const Vote& vote) { return (below += static_cast<double>(vote.weight)) >= share * total; })
        ->offset;
  };
  return std::clamp(usual, offset_at(quorum), offset_at(1 - quorum));
}

class TimeObserver {
 public:
  TimeObserver(Memory& memory, const Sighting& sighting, const RollCall& roll, const Attendance& attendance,
               Observation& seen)
      : memory_(memory),
        sighting_(sighting),
        roll_(roll),
        attendance_(attendance),
        seen_(seen),
        least_rise_(static_cast<float>(std::log(sighting.settings.min_ratio))) {}

  void observe() {
    for (auto& [variant, timings] : collect()) {
      if (!std::ranges::is_sorted(timings, {}, &Timing::target)) {
        std::ranges::stable_sort(timings, {}, &Timing::target);
      }
      observe_variant(variant, timings);
    }
    std::ranges::sort(seen_.pace, {}, &GroupPace::group);
    std::ranges::stable_sort(seen_.suspects, {}, &Suspect::id);
  }

 private:
  struct Group {
    std::span<const Timing> timings;
    GroupPace pace;
  };

  double min_delta_of(TestId target) const {
    return roll_.is_benchmark(target) ? sighting_.settings.benchmark_min_delta : sighting_.settings.min_delta;
  }

  std::map<TestId, std::vector<Timing>> collect() {
    std::map<TestId, std::vector<Timing>> by_variant;
    const std::array floors{shortest_time(sighting_.settings.min_delta),
                            shortest_time(sighting_.settings.benchmark_min_delta)};
    const std::array log_floors{static_cast<float>(std::log(floors[0])), static_cast<float>(std::log(floors[1]))};
    for (const Result& result : sighting_.results) {
      if (!result.is_timed()) {
        continue;
      }
      const TestId target = sighting_.catalog.target_of(result.test);
      const size_t scale = roll_.is_benchmark(target) ? 1 : 0;
      for (const TestId id : {result.test, target, sighting_.catalog.parent_of(target)}) {
        memory_.tests[id].benchmark = scale == 1;
      }
      Track& track = track_of(result.test, false);
      const double seconds = result.time.seconds();
      if (seconds <= floors[scale] && (track.count == 0 || track.level <= log_floors[scale])) {
        // Most tests are too quick to matter. Keeping their tracks alike makes the memory small and quick to save.
        track = {.level = log_floors[scale], .lowest = log_floors[scale], .count = 1};
        continue;
      }
      const float value = std::max(std::log(static_cast<float>(seconds)), log_floors[scale]);
      const bool is_measurable = std::min(value, track.level) > log_floors[scale] + 0.3F;
      by_variant[sighting_.catalog.parent_of(target)].push_back(
          {target, result.test, value, static_cast<float>(seconds), track.count > 0 && is_measurable});
    }
    return by_variant;
  }

  float usual_pace_of(TestId group) const {
    return memory_.tests[group].timed_as_group ? memory_.tests[group].time.level : 0;
  }

  Track& track_of(TestId id, bool as_group) {
    TestState& state = memory_.tests[id];
    if (state.timed_as_group != as_group) {
      state.time = {};
      state.timed_as_group = as_group;
    }
    return state.time;
  }

  // The offset at which the tests' pulls on their levels cancel, so that the levels as a whole never drift.
  float common_offset(std::span<const Timing> timings, float usual) {
    distances_.clear();
    for (const Timing& timing : timings) {
      distances_.push_back(timing.value - memory_.tests[timing.test].time.level);
    }
    const auto ranked_at = [&](double share) {
      const auto last = static_cast<double>(timings.size() - 1);
      return quantile_of(distances_, std::round(share * last) / last);
    };
    auto offset = static_cast<float>(std::min(std::max<double>(usual, ranked_at(quorum)), ranked_at(1 - quorum)));
    for (int round = 0; round < 4; ++round) {
      float pull = 0;
      float stiffness = 0;
      for (size_t i = 0; i < timings.size(); ++i) {
        const Track& track = memory_.tests[timings[i].test].time;
        pull += track.pull(static_cast<float>(distances_[i]) - offset);
        stiffness += 1 / track.scale();
      }
      offset += 1.5F * pull / stiffness;
    }
    return offset;
  }

  void observe_variant(TestId variant, std::span<const Timing> timings) {
    std::vector<Group> targets;
    std::vector<Vote> votes;
    std::vector<Timing> of_small_targets;
    std::vector<Timing> tellers;
    GroupPace whole{.group = variant};
    const float usual = usual_pace_of(variant);
    for (std::span<const Timing> rest = timings; !rest.empty(); rest = rest.subspan(targets.back().timings.size())) {
      const TestId id = rest.front().target;
      const auto end = std::ranges::find_if(rest, [&](const Timing& timing) { return timing.target != id; });
      Group& target = targets.emplace_back(Group{{rest.begin(), end}, {.group = id}});
      tellers.clear();
      std::ranges::copy_if(target.timings, std::back_inserter(tellers), &Timing::tells_pace);
      float seconds = 0;
      for (const Timing& teller : tellers) {
        seconds += teller.seconds;
      }
      whole.seconds += seconds;
      if (tellers.size() >= least_group) {
        target.pace = {.group = id, .offset = common_offset(tellers, usual + usual_pace_of(id)), .seconds = seconds};
        votes.push_back({target.pace.offset, least_group});
      } else {
        std::ranges::copy(tellers, std::back_inserter(of_small_targets));
      }
    }
    if (of_small_targets.size() >= least_group) {
      votes.push_back({common_offset(of_small_targets, usual), of_small_targets.size()});
    }
    // One target alone speaks only for itself.
    if (votes.size() > 1 || of_small_targets.size() >= least_group) {
      whole.offset = count_votes(votes, usual);
      follow_group(whole);
      seen_.pace.push_back(whole);
    }
    for (Group& target : targets) {
      observe_target(target, whole.offset);
    }
  }

  void observe_target(Group& target, float variant_offset) {
    GroupPace& pace = target.pace;
    if (pace.seconds > 0) {
      pace.offset -= variant_offset;
      follow_group(pace);
    }
    const float offset = variant_offset + pace.offset;
    if (const auto reshuffle = attendance_.find(pace.group); reshuffle != attendance_.end()) {
      note_moved_costs(target, reshuffle->second, offset);
    }
    if (pace.seconds > 0 || pace.most_moved > 0) {
      seen_.pace.push_back(pace);
    }
    const double min_delta = min_delta_of(pace.group);
    for (const Timing& timing : target.timings) {
      follow(timing.test, memory_.tests[timing.test].time, timing.value - offset, timing.seconds >= min_delta);
    }
  }

  // The most seconds that a test shed, far beyond its noise: a set-up cost that it no longer pays.
  float largest_drop(const Group& target, float offset, float least_ratio) const {
    float largest = 0;
    for (const Timing& timing : target.timings) {
      const Track& track = memory_.tests[timing.test].time;
      const float drop = track.level + offset - timing.value;
      if (track.count > 0 && drop > std::max(std::log(least_ratio), far_drop_in_scales * track.scale())) {
        largest = std::max(largest, std::exp(track.level + offset) - timing.seconds);
      }
    }
    return largest;
  }

  // Some test of every shard pays for its set-up, so the cost is at most the longest time in the lightest shard.
  float bound_on_set_up(const Group& target) const {
    std::map<int, float> longest;
    for (const Timing& timing : target.timings) {
      float& of_shard = longest[find_result(sighting_.results, timing.test).shard];
      of_shard = std::max(of_shard, timing.seconds);
    }
    return std::ranges::min_element(longest, {}, [](const auto& entry) { return entry.second; })->second;
  }

  // The seconds that a test which ran first, and took far longer than the others, may leave to the next.
  float left_behind(const Group& target, TestId gone) {
    if (gone > target.timings.front().test || memory_.tests[gone].time.count == 0) {
      return 0;
    }
    distances_.clear();
    for (const Timing& timing : target.timings) {
      distances_.push_back(memory_.tests[gone].time.level - memory_.tests[timing.test].time.level);
    }
    return median_of(distances_) > std::log(2) ? std::exp(memory_.tests[gone].time.level) : 0;
  }

  void note_moved_costs(Group& target, const Reshuffle& reshuffle, float offset) {
    if (reshuffle.shards_changed) {
      // A shard has several costs, and a test may take on or shed two. One may also arise with none shed elsewhere.
      const float freed = largest_drop(target, offset, 1.2F);
      float& cost = memory_.set_up_costs[target.pace.group];
      cost = std::max(cost, freed);
      target.pace.most_moved = cost > 0 ? std::max(2.4F * freed, 1.3F * cost) : bound_on_set_up(target);
      return;
    }
    // Without shards there is only the order to go by, so what one test gained must be what another lost.
    const float dropped = largest_drop(target, offset, 2);
    const float freed = dropped > 0 ? dropped : left_behind(target, reshuffle.first_gone) * std::exp(offset);
    target.pace.least_moved = 0.7F * freed;
    target.pace.most_moved = 1.3F * freed;
  }

  void follow_group(const GroupPace& pace) {
    Track& track = track_of(pace.group, true);
    if (track.count == 0) {
      track.add(0, least_rise_);  // the first run, which the levels were taken from
    }
    follow(pace.group, track, pace.offset, true);
  }

  void follow(TestId id, Track& track, float value, bool is_long_enough) {
    track.add(value, least_rise_);
    const bool is_high = value - track.lowest >= least_rise_ / 2 && is_long_enough;
    if (is_high && track.has_risen()) {
      seen_.suspects.push_back({id, false});
    }
    if (is_high && track.level - track.lowest >= 0.7F * least_rise_ && track.count % creep_check_interval == 0) {
      seen_.suspects.push_back({id, true});
    }
  }

  Memory& memory_;
  const Sighting& sighting_;
  const RollCall& roll_;
  const Attendance& attendance_;
  Observation& seen_;
  float least_rise_;
  std::vector<double> distances_;
};

}  // namespace

void observe_times(Memory& memory, const Sighting& sighting, const RollCall& roll, const Attendance& attendance,
                   Observation& seen) {
  TimeObserver(memory, sighting, roll, attendance, seen).observe();
}

}  // namespace regressbot::rules
