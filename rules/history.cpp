#include "rules/history.h"

#include <algorithm>

namespace regressbot::rules {

GroupPace find_pace(const Pace& pace, TestId group) {
  if (!pace.empty() && pace.front().group == group) {
    return pace.front();  // the variant, which is asked for with every sample
  }
  const auto found = std::ranges::lower_bound(pace, group, {}, &GroupPace::group);
  return found != pace.end() && found->group == group ? *found : GroupPace{};
}

size_t position_of(History& history, const RunInfo& run) {
  const std::span<const RunKey> timeline = history.timeline();
  if (const auto found = std::find(timeline.rbegin(), timeline.rend(), run.key); found != timeline.rend()) {
    return timeline.rend() - found - 1;
  }
  const auto is_earlier = [&](RunKey key) { return comes_before(*history.run(key), run); };
  return std::ranges::partition_point(timeline, is_earlier) - timeline.begin();
}

RunKey run_after(History& history, RunKey before) {
  const std::span<const RunKey> timeline = history.timeline();
  size_t position = before == RunKey::none ? 0 : position_of(history, *history.run(before));
  if (position < timeline.size() && timeline[position] == before) {
    ++position;
  }
  return timeline[std::min(position, timeline.size() - 1)];
}

}  // namespace regressbot::rules
