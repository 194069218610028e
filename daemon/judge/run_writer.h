#pragma once

#include <map>
#include <optional>
#include <span>

#include "daemon/judge/judge.h"
#include "daemon/judge/prepared_run.h"
#include "daemon/judge/source_history.h"
#include "store/streams.h"

namespace regressbot::daemon {

// Stores and judges any number of one source's runs, inside the caller's write transaction.
//
// A stream is judged at its last run, also when the run that came is an older one. If the rules' memory is too far
// behind for that to be quick, the stream is left for `Judge::catch_up`, which works outside the lock.
class RunWriter {
 public:
  RunWriter(const config::Config& config, const config::Source& source, store::Database& database, TimePoint now,
            size_t most_results_behind);

  // The run's results must have been given the ids of this catalog.
  Catalog& catalog() { return history_.catalog(); }
  Intake take(PreparedRun run);

  // Judges what has waited long enough for its other parts.
  std::vector<AlertChange> judge_settled(RunKey run);

  // Judges the last run of each of these streams again.
  std::vector<AlertChange> review(std::span<const StreamId> streams, bool is_historic);

  // So that the runs taken so far need not be gone through again when one arrives late.
  void keep_checkpoints() { history_.keep_checkpoints(); }

  // Whether a stream was left for `Judge::catch_up`.
  bool has_put_off_work() const { return has_put_off_work_; }

  // Saves what the rules have worked out. Call it before committing.
  void finish();

 private:
  // By stream: the results of its last run if that run is new to it, and otherwise nothing.
  using LastRuns = std::map<StreamId, std::optional<RunResults>>;

  store::Runs runs_of(StreamId stream) const { return {database_, source_.name, stream}; }
  store::Results results_of(StreamId stream) const { return {database_, source_.name, stream}; }

  store::StoredRun store_share(const PreparedRun& run, StreamId stream, rules::IndexedRun& share,
                               const std::optional<store::StoredRun>& whole, bool has_own_id);
  void sum_up(store::StoredRun& whole);
  bool waits_for_parts(const store::Part& part, const store::StoredRun& whole, int parts) const;
  std::vector<AlertChange> judge_overtaken_runs(std::span<const store::StoredRun> newer);
  bool enter_timeline(store::StoredRun& run, std::optional<RunResults> results, LastRuns& last_runs);
  std::vector<AlertChange> judge(LastRuns last_runs, bool is_historic);
  void follow_renames(const rules::RuleContext& context);
  void tell_of_churn(const rules::RuleContext& context);

  const config::Config& config_;
  const config::Source& source_;
  store::Database& database_;
  TimePoint now_;
  size_t most_results_behind_;
  store::Runs runs_;
  store::Streams streams_;
  SourceHistory history_;
  rules::OpenAlerts open_alerts_;
  rules::Quarantine quarantine_;
  bool has_put_off_work_ = false;
};

// Keeps one change for each alert.
void add_changes(std::vector<AlertChange>& changes, const std::vector<AlertChange>& more);

// The runs that have had no new part for the source's `settle`, oldest first.
std::vector<RunKey> settled_runs(store::Database& database, const config::Source& source, TimePoint now);

}  // namespace regressbot::daemon
