#include "rules/kinds/stale.h"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/numbers/costs.h"
#include "rules/numbers/silences.h"
#include "rules/rule.h"

namespace regressbot::rules {
namespace {

using std::chrono::days;

constexpr days longest_gap_counted{400};  // a gap is walked day by day, and a wrong clock may make it centuries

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

Duration longest_gap(const std::vector<TimePoint>& run_times) {
  Duration longest{};
  for (size_t i = 1; i < run_times.size(); ++i) {
    longest = std::max(longest, working_time_between(std::max(run_times[i], run_times[i - 1] - longest_gap_counted),
                                                     run_times[i - 1]));
  }
  return longest;
}

// How long a source with these runs may be silent.
Duration usual_patience(const std::vector<TimePoint>& run_times) {
  if (run_times.size() < 2) {
    return patience_after_one_run;
  }
  const Duration patience = gaps_to_be_stale * longest_gap(run_times);
  const bool shows_rhythm = run_times.front() - run_times.back() >= span_that_shows_a_rhythm;
  return shows_rhythm ? patience : std::max<Duration>(patience, patience_in_first_week);
}

// The most runs of the source that have gone by from one of the variant's runs to its next.
int64_t longest_wait(std::vector<int64_t> arrivals) {
  std::ranges::sort(arrivals);
  std::adjacent_difference(arrivals.begin(), arrivals.end(), arrivals.begin());
  arrivals.front() = 1;
  return std::ranges::max(arrivals);
}

// A variant that reports weekly beside others that report hourly misses many runs, and is not late. So it must be
// overdue both in runs and in time.
bool is_overdue(const VariantSilence& silence) {
  if (silence.run_times.size() < runs_that_show_a_rhythm ||
      silence.missed_runs < waits_to_be_silent * longest_wait(silence.arrivals)) {
    return false;
  }
  const Duration gap = longest_gap(silence.run_times);
  return gap < shortest_real_gap || silence.until - silence.run_times.front() > gaps_to_be_stale * gap;
}

// The stream's last run is judged again when an older one arrives late, and that is no sign of life.
Review end_silence(const RuleContext& context, const Finding& finding, const config::RuleSettings& /*settings*/) {
  const bool has_new_run = !finding.first_run || finding.first_run->key != context.run->key;
  return {has_new_run ? Resolution::recovered : Resolution::none};
}

}  // namespace

std::optional<Duration> least_stale_silence(const config::Source& source, const config::RuleSettings::Stale& settings) {
  if (!settings.enabled || (!settings.after && !source.is_polled())) {
    return std::nullopt;
  }
  return settings.after.value_or(std::max<Duration>(least_silence, least_silent_polls * source.every));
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

std::optional<Finding> judge_silence(const VariantSilence& silence, const config::Source& source,
                                     const config::Rulebook& rulebook) {
  const Subject subject{.variant = silence.variant};
  const config::RuleSettings::Stale settings = rulebook.settings_for(source.name, subject).stale;
  // The source's own `after` is no promise that each of its variants reports as often.
  const bool has_own_limit = settings.after && settings.after != rulebook.settings_for(source.name, {}).stale.after;
  const bool is_silent = has_own_limit
                             ? silence.missed_runs > 0 && silence.until - silence.last_run->time > *settings.after
                             : silence.missed_runs >= least_missed_runs && is_overdue(silence);
  if (!settings.enabled || !is_silent) {
    return std::nullopt;
  }
  const int64_t most_missed = longest_wait(silence.arrivals) - 1;
  const std::string rhythm =
      most_missed <= 0 ? "It used to be in every run" : fmt::format("It used to miss at most {} in a row", most_missed);
  const std::string limit = has_own_limit ? "Its stale.after is " + format_duration(*settings.after) : rhythm;
  return Finding{.subject = subject,
                 .last_good_run = silence.last_run,
                 .first_run = silence.last_run,
                 .raised_run = silence.last_run,
                 .evidence = {.headline = silence.variant.empty() ? "tests without a variant have stopped reporting"
                                                                  : "tests have stopped reporting",
                              .reason = fmt::format("It last reported on {}, and other variants have had {} since. {}.",
                                                    format_time_for_people(silence.last_run->time),
                                                    count_of(silence.missed_runs, "run"), limit)},
                 .cost = cost_of_stale_source,
                 .series = silence.stream};
}

template <>
Rule define_rule<Kind::stale>() {
  return {[](const RuleContext&) { return std::vector<NewFinding>(); }, end_silence, nullptr};
}

}  // namespace regressbot::rules
