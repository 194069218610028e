#include "daemon/judge/silences.h"

#include <algorithm>

#include "rules/kinds/stale.h"
#include "store/alerts.h"
#include "store/results.h"
#include "store/runs.h"
#include "store/sources.h"
#include "store/streams.h"

namespace regressbot::daemon {
namespace {

// A source's rhythm is read from its last 15 days, so that it covers two weekends, but from no fewer than 10 runs.
constexpr Duration rhythm_span = std::chrono::days(15);
constexpr size_t least_rhythm_runs = 10;
constexpr size_t most_rhythm_runs = 3000;

constexpr size_t rhythm_runs_of_a_variant = 50;

RunRef shared_info(const std::vector<store::StoredRun>& newest) {
  return newest.empty() ? nullptr : std::make_shared<const RunInfo>(newest.front().info);
}

// Whether this very silence is open, or was accepted.
bool is_known_silence(store::Database& database, const std::string& source, StreamId stream, const RunRef& last_run) {
  store::Alerts alerts(database);
  const std::optional<Finding> accepted = alerts.last_resolved(source, Kind::stale, stream, Resolution::accepted);
  const auto key_of = [](const RunRef& run) { return run ? run->key : RunKey::none; };
  return (accepted && key_of(accepted->first_run) == key_of(last_run)) ||
         std::ranges::count(alerts.open_on(source, stream), Kind::stale, &Alert::kind) > 0;
}

std::optional<Finding> silence_of_source(const config::Config& config, store::Database& database,
                                         const config::Source& source, TimePoint now) {
  const config::RuleSettings::Stale settings = config.rules.settings_for(source.name, {}).stale;
  const std::optional<Duration> least = rules::least_stale_silence(source, settings);
  if (!least) {
    return std::nullopt;
  }
  const store::Runs runs(database, source.name);
  const store::SourceState state = store::Sources(database).state(source.name);
  const std::vector<store::StoredRun> newest = runs.newest(1);
  // A polled source is silent only for as long as we were asking, not while the daemon was down.
  const std::optional<TimePoint> since = newest.empty() ? state.first_poll_at : newest.front().arrived_at;
  const std::optional<TimePoint> until = source.is_polled() ? state.last_poll_at : now;
  if (!since || !until || *until - *since < *least ||
      is_known_silence(database, source.name, whole_source, shared_info(newest))) {
    return std::nullopt;
  }
  rules::Silence silence{.since = *since, .until = *until, .last_run = shared_info(newest), .error = state.error};
  for (const TimePoint time : runs.newest_times(most_rhythm_runs)) {
    if (silence.run_times.size() >= least_rhythm_runs &&
        silence.run_times.front() - silence.run_times.back() > rhythm_span) {
      break;
    }
    silence.run_times.push_back(time);
  }
  return rules::judge_silence(silence, source, settings);
}

// `arrivals_since` runs have come to the source's other variants since this one last got any.
std::optional<Finding> silence_of_variant(const config::Config& config, store::Database& database,
                                          const config::Source& source, const store::Stream& stream,
                                          int64_t arrivals_since) {
  const store::Runs runs(database, source.name, stream.id);
  const RunRef last_run = shared_info(runs.newest(1));
  if (!last_run || !runs.newest(1, store::Stage::waiting).empty() ||
      is_known_silence(database, source.name, stream.id, last_run)) {
    return std::nullopt;
  }
  rules::VariantSilence silence{.stream = stream.id, .variant = stream.variant, .last_run = last_run};
  for (const store::StoredRun& run : runs.newest(rhythm_runs_of_a_variant)) {
    silence.run_times.push_back(run.info.time);
    silence.arrivals.push_back(run.runs_at_arrival);
  }
  // A backlog of another variant's older runs is no sign that this one has stopped.
  for (const TimePoint time : store::Runs(database, source.name).newest_times(arrivals_since)) {
    silence.missed_runs += time >= last_run->time ? 1 : 0;
    silence.until = std::max(silence.until, time);
  }
  std::optional<Finding> finding = rules::judge_silence(silence, source, config.rules);
  const bool goes_on_as_others =
      finding && is_inherited(store::Results(database, source.name, stream.id).load(last_run->key));
  return goes_on_as_others ? std::nullopt : finding;
}

}  // namespace

std::vector<rules::NewFinding> find_silences(const config::Config& config, store::Database& database,
                                             const config::Source& source, TimePoint now) {
  const store::Transaction snapshot(database);
  std::vector<rules::NewFinding> found;
  const auto add = [&](std::optional<Finding> finding) {
    if (finding) {
      found.push_back({std::move(*finding)});
    }
  };
  add(silence_of_source(config, database, source, now));
  const RunRef last_run = shared_info(store::Runs(database, source.name).newest(1));
  if (last_run && last_run->lost_parts > 0 && config.rules.settings_for(source.name, {}).missing.enabled) {
    return found;  // a variant that has stopped is told as the part that never came
  }
  std::vector<store::Stream> variants = store::Streams(database, source.name).list();
  std::erase_if(variants, [](const store::Stream& stream) { return stream.id == whole_source; });
  int64_t latest = 0;
  for (const store::Stream& stream : variants) {
    latest = std::max(latest, stream.runs_at_arrival);
  }
  for (const store::Stream& stream : variants) {
    if (stream.runs_at_arrival < latest) {
      add(silence_of_variant(config, database, source, stream, latest - stream.runs_at_arrival));
    }
  }
  return found;
}

}  // namespace regressbot::daemon
