#include "daemon/judge/run_writer.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "core/errors.h"
#include "daemon/judge/stored_alerts.h"
#include "rules/intake.h"
#include "store/sources.h"

namespace regressbot::daemon {
namespace {

// Two machines' clocks may differ by this much without either being wrong.
constexpr Duration clock_slack = std::chrono::minutes(5);
constexpr size_t most_misdated_runs = 1000;

size_t count_part_names(const std::vector<store::Part>& parts) {
  std::set<std::string_view> names;
  for (const store::Part& part : parts) {
    names.insert(part.name);
  }
  return names.size();
}

bool names_a_whole_variant(const std::string& part) { return part.starts_with('@'); }

void add_later_part(RunInfo& run, const RunInfo& part, bool amends) {
  for (std::string RunInfo::* fact : {&RunInfo::commit, &RunInfo::branch, &RunInfo::url}) {
    run.*fact = (run.*fact).empty() ? part.*fact : run.*fact;
  }
  run.selective = amends ? run.selective && part.selective : run.selective || part.selective;
  run.breakage = part.breakage.empty() || !run.breakage.empty() ? part.breakage : "";
}

}  // namespace

RunWriter::RunWriter(const config::Config& config, const config::Source& source, store::Database& database,
                     TimePoint now)
    : config_(config),
      source_(source),
      database_(database),
      now_(now),
      runs_(database, source.name),
      results_(database, source.name),
      history_(config, source, database),
      open_alerts_(load_open_alerts(database, source.name)) {}

void RunWriter::date_run(store::StoredRun& stored, std::optional<TimePoint> given) {
  const std::vector<store::StoredRun> newest = runs_.newest(1);
  const TimePoint assigned = newest.empty() ? now_ : std::max(now_, newest.front().info.time);
  stored.time_is_guess = given && *given > now_ + clock_slack;
  stored.info.time = given && *given <= now_ ? *given : assigned;
  const auto is_misdated = [&](const store::StoredRun& run) {
    return run.info.time > stored.info.time && (run.time_is_guess || run.info.time > now_ + clock_slack);
  };
  if (newest.empty() || !is_misdated(newest.front())) {
    return;
  }
  // The newest runs are dated by a guess, or by a clock that had jumped. They must not make this one look late.
  std::vector<store::StoredRun> recent = runs_.newest(most_misdated_runs);
  const auto trusted = std::ranges::find_if_not(recent, is_misdated);
  if (trusted == recent.end() || trusted->info.time <= stored.info.time) {
    for (store::StoredRun& run : std::span(recent.begin(), trusted)) {
      run.info.time = stored.info.time;
      runs_.put(run);
    }
    history_.forget_from(RunKey::none);
  }
}

store::StoredRun RunWriter::begin_run(const Run& run, RunInfo info) {
  store::StoredRun stored{.info = std::move(info)};
  for (size_t number = runs_.count() + 1; stored.info.id.empty(); ++number) {
    stored.info.id = runs_.find(std::to_string(number)) ? "" : std::to_string(number);
  }
  date_run(stored, run.time);
  return stored;
}

bool RunWriter::is_repeat(const store::StoredRun& stored, const store::Part& part, bool amends) const {
  bool has_name = false;
  for (const store::Part& known : runs_.parts(stored.info.key)) {
    if (known.name == part.name && known.digest == part.digest) {
      return true;
    }
    has_name = has_name || known.name == part.name;
  }
  if (has_name && !amends) {
    throw InputError(fmt::format("source '{}' already has {}run '{}', with other results; a new run needs a new id",
                                 source_.name, part.name.empty() ? "" : fmt::format("part '{}' of ", part.name),
                                 stored.info.id));
  }
  return stored.stage == store::Stage::dropped;
}

bool RunWriter::waits_for_parts(const std::string& part, size_t parts) const {
  if (part.empty()) {
    return false;
  }
  return source_.parts > 0 ? parts < static_cast<size_t>(source_.parts)
                           : !source_.is_polled() && !names_a_whole_variant(part);
}

Intake RunWriter::take(Run run) {
  RunInfo info = rules::describe_run(run);
  RunResults results = rules::index_report(std::move(run.report), history_.catalog(), source_.rewrites);
  const store::Part part{run.part, rules::digest_of(results)};
  std::optional<store::StoredRun> stored = run.id.empty() ? std::nullopt : runs_.find(run.id);
  if (stored && is_repeat(*stored, part, run.amends)) {
    return {Intake::Outcome::repeated, stored->info, static_cast<int>(count_part_names(runs_.parts(stored->info.key)))};
  }
  if (stored) {
    const RunResults earlier = results_.load(stored->info.key);
    results = run.amends ? rules::amend_run(earlier, results) : rules::merge_parts(earlier, results);
    add_later_part(stored->info, info, run.amends);
  } else {
    stored = begin_run(run, std::move(info));
  }
  stored->arrived_at = now_;
  rules::count_results(stored->info, results, history_.catalog());
  runs_.put(*stored);
  runs_.add_part(stored->info.key, part);
  results_.save(stored->info.key, results);

  const auto parts = static_cast<int>(count_part_names(runs_.parts(stored->info.key)));
  if (stored->stage == store::Stage::waiting && waits_for_parts(part.name, parts)) {
    return {Intake::Outcome::waiting, stored->info, parts};
  }
  if (source_.parts > 0 && !part.name.empty()) {
    stored->info.lost_parts = std::max(source_.parts - parts, 0);
  }
  judge_overtaken_runs(stored->info);
  Intake intake = judge(std::move(*stored), std::move(results), run.historic);
  intake.parts = parts;
  return intake;
}

Intake RunWriter::judge_settled(store::StoredRun run) {
  const auto parts = static_cast<int>(count_part_names(runs_.parts(run.info.key)));
  run.info.lost_parts = std::max(source_.parts - parts, 0);
  RunResults results = results_.load(run.info.key);
  return judge(std::move(run), std::move(results), false);
}

// Left to wait, they would be late when they settle, and their failures would count for nothing. Their other parts
// may still be on the way, so nothing is called lost or missing.
void RunWriter::judge_overtaken_runs(const RunInfo& newer) {
  std::vector<store::StoredRun> waiting = runs_.newest(SIZE_MAX, store::Stage::waiting);
  for (auto run = waiting.rbegin();
       run != waiting.rend() && std::tie(run->info.time, run->info.key) < std::tie(newer.time, newer.key); ++run) {
    RunResults results = results_.load(run->info.key);
    for (Result& result : results.results) {
      result.incomplete = history_.catalog().level_of(result.test) == Catalog::Level::target;
    }
    run->info.selective = true;
    results_.save(run->info.key, results);
    judge(std::move(*run), std::move(results), false);
  }
}

Intake RunWriter::judge(store::StoredRun run, RunResults results, bool is_historic) {
  const bool was_judged = std::exchange(run.stage, store::Stage::judged) == store::Stage::judged;
  runs_.put(run);
  if (is_historic) {
    store::Sources(database_).set_summary_due(source_.name, true);
  }
  if (runs_.newest(1).front().info.key != run.info.key) {
    history_.forget_from(run.info.key);
    took_late_run_ = true;
    return {Intake::Outcome::late, run.info};
  }
  if (was_judged) {
    history_.take_back_last();
  }
  latest_results_ = std::move(results);
  const rules::Observation seen = history_.append(std::make_shared<const RunInfo>(run.info), latest_results_);
  const rules::OpenAlerts::Changes changed =
      rules::apply_rules(history_.rule_context(open_alerts_, latest_results_, seen), open_alerts_, now_);
  save_changes(database_, changed);
  store::Event event{.source = source_.name, .run_id = run.info.id, .changes = changed.changes, .created_at = now_};
  if (is_historic) {
    // The summary tells what is open. The end of an alert that people already know of must still be told.
    std::erase_if(event.changes, [&](const AlertChange& change) {
      return change.change != Change::resolved || open_alerts_.alerts().at(change.alert).opened_at == now_;
    });
  }
  queue_for_all(config_, database_, std::move(event));
  return {.outcome = Intake::Outcome::judged, .run = run.info, .changes = changed.changes};
}

void RunWriter::finish() {
  if (took_late_run_) {
    history_.memory();  // now, once, rather than for every reader until the next run
  }
  history_.save();
}

}  // namespace regressbot::daemon
