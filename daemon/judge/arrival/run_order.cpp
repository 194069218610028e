#include "daemon/judge/arrival/run_order.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <span>

#include "daemon/judge/arrival/build_numbers.h"

namespace regressbot::daemon {
namespace {

// Two machines' clocks may differ by this much without either being wrong.
constexpr Duration clock_slack = std::chrono::minutes(5);
constexpr size_t most_misdated_runs = 1000;
constexpr size_t most_later_builds = 200;

using Recent = std::vector<store::StoredRun>;

// Newest first, with those that wait for parts and those that retention has dropped.
Recent recent_runs(const store::Runs& runs, size_t count) {
  Recent recent;
  for (const store::Stage stage : {store::Stage::judged, store::Stage::waiting, store::Stage::dropped}) {
    std::ranges::move(runs.newest(count, stage), std::back_inserter(recent));
  }
  std::ranges::sort(
      recent, [](const RunInfo& a, const RunInfo& b) { return comes_before(b, a); }, &store::StoredRun::info);
  recent.resize(std::min(recent.size(), count));
  return recent;
}

void redate(store::StoredRun& run, TimePoint time, store::Runs& runs, std::vector<RunKey>& moved) {
  run.info.time = time;
  runs.put(run);
  if (run.stage == store::Stage::judged) {
    moved.push_back(run.info.key);
  }
}

// Runs that are dated by a guess, or by a clock that had jumped, must not make the next one look late.
std::vector<RunKey> pull_back_misdated(TimePoint time, store::Runs& runs, TimePoint now) {
  const auto is_misdated = [&](const store::StoredRun& run) {
    return run.info.time > time && (run.time_is_guess || run.info.time > now + clock_slack);
  };
  std::vector<RunKey> moved;
  if (const Recent newest = runs.newest(1); newest.empty() || !is_misdated(newest.front())) {
    return moved;
  }
  Recent recent = runs.newest(most_misdated_runs);
  const auto trusted = std::ranges::find_if_not(recent, is_misdated);
  if (trusted == recent.end() || trusted->info.time <= time) {
    for (store::StoredRun& run : std::span(recent.begin(), trusted)) {
      redate(run, time, runs, moved);
    }
  }
  return moved;
}

size_t count_later(const store::StoredRun& run, const Recent& recent, RunKey count_began) {
  const auto is_of_new_count = [&](const store::StoredRun& each) { return each.info.key >= count_began; };
  // A run of the old count comes before all of the new one, and only numbers of the same count can be compared.
  const auto first = is_of_new_count(run) ? recent.begin() : std::ranges::find_if_not(recent, is_of_new_count);
  std::vector<std::string> ids;
  size_t late_in_a_row = 0;
  for (const store::StoredRun& other : std::span(first, recent.end())) {
    if (is_of_new_count(other) != is_of_new_count(run)) {
      break;
    }
    ids.push_back(other.info.id);
    late_in_a_row += std::tie(other.runs_at_arrival, other.arrived_at) >
                             std::tie(recent.front().runs_at_arrival, recent.front().arrived_at)
                         ? 1
                         : 0;
  }
  return (first - recent.begin()) + count_later_builds(run.info.id, ids, late_in_a_row);
}

// Dates the run just before the `later` newest runs. If they came in the same instant, they move up to make room.
std::vector<RunKey> put_before(store::StoredRun& run, Recent& recent, size_t later, store::Runs& runs) {
  constexpr Duration instant{1};
  run.info.time = recent[later - 1].info.time - instant;
  if (later < recent.size()) {
    run.info.time = std::max(run.info.time, recent[later].info.time + instant);
  }
  std::vector<RunKey> moved;
  TimePoint previous = run.info.time;
  for (store::StoredRun& next : std::views::reverse(std::span(recent).first(later))) {
    if (next.info.time > previous) {
      break;
    }
    previous += instant;
    redate(next, previous, runs, moved);
  }
  return moved;
}

}  // namespace

std::vector<RunKey> date_run(store::StoredRun& run, store::Runs& runs, const TimeClues& clues) {
  const bool goes_by_number = !clues.stated && clues.has_own_id && is_numbered(run.info.id);
  Recent recent = recent_runs(runs, goes_by_number ? most_later_builds : 1);
  if (const size_t later = goes_by_number ? count_later(run, recent, clues.count_began) : 0; later > 0) {
    return put_before(run, recent, later, runs);
  }
  // A time that we assign never goes back, and neither does the order among runs of the same time.
  TimePoint assigned = clues.now;
  if (!recent.empty()) {
    const RunInfo& newest = recent.front().info;
    assigned = std::max(assigned, newest.time + Duration(run.info.key < newest.key ? 1 : 0));
  }
  const std::optional<TimePoint> given = clues.stated || goes_by_number ? clues.stated : clues.in_source;
  run.time_is_guess = given && *given > clues.now + clock_slack;
  run.info.time = given && *given <= clues.now ? *given : assigned;
  return pull_back_misdated(run.info.time, runs, clues.now);
}

}  // namespace regressbot::daemon
