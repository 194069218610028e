#pragma once

#include <optional>

#include "daemon/judge/judge.h"
#include "daemon/judge/source_history.h"
#include "rules/alerts/open_alerts.h"

namespace regressbot::daemon {

// The judge at work on one source: it takes in any number of runs, inside the caller's write transaction.
class RunWriter {
 public:
  RunWriter(const config::Config& config, const config::Source& source, store::Database& database, TimePoint now);

  Intake take(Run run);

  // Judges a run that has waited long enough for its other parts.
  Intake judge_settled(store::StoredRun run);

  // Saves what the rules have worked out. Call it before committing.
  void finish();

 private:
  store::StoredRun begin_run(const Run& run, RunInfo info);
  void date_run(store::StoredRun& stored, std::optional<TimePoint> given);
  bool is_repeat(const store::StoredRun& stored, const store::Part& part, bool amends) const;
  bool waits_for_parts(const std::string& part, size_t parts) const;
  void judge_overtaken_runs(const RunInfo& newer);
  Intake judge(store::StoredRun run, RunResults results, bool is_historic);

  const config::Config& config_;
  const config::Source& source_;
  store::Database& database_;
  TimePoint now_;
  store::Runs runs_;
  store::Results results_;
  SourceHistory history_;
  rules::OpenAlerts open_alerts_;
  RunResults latest_results_;  // the history reads the last judged run from here
  bool took_late_run_ = false;
};

}  // namespace regressbot::daemon
