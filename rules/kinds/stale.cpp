#include "rules/kinds/stale.h"

#include <algorithm>

#include <fmt/core.h>

#include "rules/rule_context.h"

namespace regressbot::rules {
namespace {

using std::chrono::days;
using std::chrono::hours;

constexpr double cost_of_stale_source = 60;

bool is_weekend(TimePoint time) {
  const std::chrono::weekday day(std::chrono::floor<days>(time));
  return day == std::chrono::Saturday || day == std::chrono::Sunday;
}

Duration working_time_between(TimePoint from, TimePoint to) {
  Duration working{};
  while (from < to) {
    const TimePoint next = std::min<TimePoint>(std::chrono::floor<days>(from) + days(1), to);
    working += is_weekend(from) ? Duration() : next - from;
    from = next;
  }
  return working;
}

// Twice the longest recent gap. Until a whole week has shown the source's nights and weekends, at least a day.
Duration usual_patience(const std::vector<TimePoint>& run_times) {
  Duration longest{};
  for (size_t i = 1; i < run_times.size(); ++i) {
    longest =
        std::max(longest, working_time_between(std::max(run_times[i], run_times[i - 1] - days(400)), run_times[i - 1]));
  }
  const bool knows_a_week = !run_times.empty() && run_times.front() - run_times.back() >= days(7);
  return std::max<Duration>(2 * longest, knows_a_week ? hours(0) : run_times.size() < 2 ? hours(48) : hours(24));
}

Review end_silence(const RuleContext& /*context*/, const Finding& /*finding*/,
                   const config::RuleSettings& /*settings*/) {
  return {Resolution::recovered};
}

}  // namespace

std::optional<Duration> least_stale_silence(const config::Source& source, const config::RuleSettings::Stale& settings) {
  if (!settings.enabled || (!settings.after && !source.is_polled())) {
    return std::nullopt;
  }
  return settings.after.value_or(std::max<Duration>(hours(1), 3 * source.every));
}

std::optional<Finding> judge_silence(const Silence& silence, const config::Source& source,
                                     const config::RuleSettings::Stale& settings) {
  const std::optional<Duration> least = least_stale_silence(source, settings);
  if (!least) {
    return std::nullopt;
  }
  const Duration patience = settings.after ? *least : std::max(*least, usual_patience(silence.run_times));
  const Duration silent = silence.until - silence.since;
  if ((settings.after ? silent : working_time_between(silence.since, silence.until)) < patience) {
    return std::nullopt;
  }
  const std::string limit = settings.after
                                ? fmt::format("stale.after is {}", format_duration(patience))
                                : fmt::format("its own rhythm allows {}, weekends apart", format_duration(patience));
  return Finding{
      .last_good_run = silence.last_run,
      .first_run = silence.last_run,
      .raised_run = silence.last_run,
      .evidence = {.headline = silence.error.empty() ? "no new run for " + format_duration(silent) : "cannot be read",
                   .reason = fmt::format("No new run since {}; {}.", format_time_for_people(silence.since), limit),
                   .error = silence.error},
      .cost = cost_of_stale_source,
      .series = no_test};
}

const Rule stale_rule{Kind::stale, [](const RuleContext&) { return std::vector<NewFinding>(); }, end_silence, nullptr};

}  // namespace regressbot::rules
