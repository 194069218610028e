#include <algorithm>
#include <unordered_set>

#include "daemon/judge/judge.h"
#include "daemon/judge/run_writer.h"
#include "daemon/judge/stored_alerts.h"
#include "rules/kinds/stale.h"
#include "store/sources.h"

namespace regressbot::daemon {
namespace {

constexpr size_t runs_that_show_a_rhythm = 3000;
constexpr Duration rhythm_span = std::chrono::days(15);
constexpr size_t least_rhythm_runs = 10;

// What a slow-down's recovery is judged against.
constexpr size_t baseline_runs_kept = 40;

std::vector<store::StoredRun> settled_runs(store::Database& database, const config::Source& source, TimePoint now) {
  std::vector<store::StoredRun> runs = store::Runs(database, source.name).newest(SIZE_MAX, store::Stage::waiting);
  // A run that arrived in the future saw the clock jump, and must not wait for it to come round again.
  std::erase_if(runs,
                [&](const store::StoredRun& run) { return std::chrono::abs(now - run.arrived_at) < source.settle; });
  std::ranges::reverse(runs);
  return runs;
}

std::optional<Finding> find_stale(const config::Config& config, store::Database& database, const config::Source& source,
                                  TimePoint now) {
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
  if (!since || !until || *until - *since < *least) {
    return std::nullopt;
  }
  const std::optional<Finding> last = store::Alerts(database).last_resolved(source.name, Kind::stale, no_test);
  const RunRef last_run = latest_run(database, source.name);
  const auto key_of = [](const RunRef& run) { return run ? run->key : RunKey::none; };
  if (last && last->resolution == Resolution::accepted && key_of(last->first_run) == key_of(last_run)) {
    return std::nullopt;
  }
  rules::Silence silence{.since = *since, .until = *until, .last_run = last_run, .error = state.error};
  for (const TimePoint time : runs.newest_times(runs_that_show_a_rhythm)) {
    if (silence.run_times.size() >= least_rhythm_runs &&
        silence.run_times.front() - silence.run_times.back() > rhythm_span) {
      break;
    }
    silence.run_times.push_back(time);
  }
  return rules::judge_silence(silence, source, settings);
}

bool has_disabled_rule(const config::Config& config, const config::Source& source, Kind kind) {
  return std::ranges::any_of(config.rules.alternatives_for(source.name),
                             [&](const config::RuleSettings& settings) { return !settings.is_enabled(kind); });
}

}  // namespace

bool Judge::sweep(const config::Source& source) {
  const TimePoint now = clock_.now();
  bool queued = false;
  if (!settled_runs(database_, source, now).empty()) {
    store::Transaction transaction(database_, store::Transaction::Mode::write);
    RunWriter writer(config_, source, database_, now);
    for (store::StoredRun& run : settled_runs(database_, source, now)) {
      queued = !writer.judge_settled(std::move(run)).changes.empty() || queued;
    }
    writer.finish();
    transaction.commit();
  }

  const auto review = [&](const Alert& alert, const Finding& finding) {
    return rules::review_if_disabled(alert.kind, config_.rules.settings_for(source.name, finding.subject));
  };
  store::Alerts alerts(database_);
  const std::vector<Kind> open_kinds = alerts.open_kinds(source.name);
  const auto is_disabled = [&](const Alert& alert) {
    return std::ranges::any_of(alert.findings, [&](const Finding& f) {
      return f.is_open() && review(alert, f).resolution != Resolution::none;
    });
  };
  const bool some_are_disabled =
      std::ranges::any_of(open_kinds, [&](Kind kind) { return has_disabled_rule(config_, source, kind); }) &&
      std::ranges::any_of(alerts.list({.source = source.name}), is_disabled);
  const bool may_go_stale = std::ranges::count(open_kinds, Kind::stale) == 0;
  if (!some_are_disabled && !(may_go_stale && find_stale(config_, database_, source, now))) {
    return queued;
  }
  store::Transaction transaction(database_, store::Transaction::Mode::write);
  rules::OpenAlerts open_alerts = load_open_alerts(database_, source.name);
  open_alerts.review(latest_run(database_, source.name), review);
  if (std::optional<Finding> stale = find_stale(config_, database_, source, now);
      stale && open_alerts.open_finding(Kind::stale, no_test) == nullptr) {
    open_alerts.add(Kind::stale, {{std::move(*stale)}}, now);
  }
  queued = commit_changes(config_, database_, source.name, open_alerts, now) || queued;
  transaction.commit();
  return queued;
}

size_t Judge::apply_retention(const config::Source& source) {
  store::Transaction transaction(database_, store::Transaction::Mode::write);
  store::Runs runs(database_, source.name);
  SourceHistory history(config_, source, database_);
  history.memory();
  history.save();
  std::vector<store::StoredRun> all = runs.newest(SIZE_MAX);
  std::unordered_set<RunKey> first_runs;
  std::unordered_set<RunKey> raised_runs;
  for (const Alert& alert : store::Alerts(database_).list({.source = source.name})) {
    for (const Finding& finding : alert.findings) {
      if (finding.is_open() && finding.first_run) {
        first_runs.insert(finding.first_run->key);
        raised_runs.insert(finding.raised_run->key);
      }
    }
  }
  const config::Retention& retention = config_.retention;
  size_t dropped = 0;
  size_t needed_until = 1;  // the newest run always stays, as the rules' memory hangs on it
  for (size_t i = 0; i < all.size(); ++i) {
    store::StoredRun& run = all[i];
    if (first_runs.contains(run.info.key) || raised_runs.contains(run.info.key)) {
      needed_until = i + 1 + baseline_runs_kept;
    }
    // Age counts from the newest run as well, so neither a clock that jumps nor a long pause empties the history.
    const bool is_old = retention.age && std::min(clock_.now(), all.front().info.time) - run.info.time > *retention.age;
    const bool is_surplus = retention.runs && i >= static_cast<size_t>(*retention.runs);
    if ((is_old || is_surplus) && i >= needed_until && run.info.id != source.baseline) {
      run.stage = store::Stage::dropped;
      runs.put(run);
      store::Results(database_, source.name).drop(run.info.key);
      ++dropped;
    }
  }
  transaction.commit();
  return dropped;
}

}  // namespace regressbot::daemon
