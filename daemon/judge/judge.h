#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/clock.h"
#include "core/model/alert.h"
#include "core/model/report.h"
#include "store/database.h"

namespace regressbot::daemon {

// What became of a run that was handed in.
struct Intake {
  enum class Outcome {
    judged,
    waiting,   // for more parts
    late,      // older than the newest run: it joined the history and raised nothing
    repeated,  // it was there already, and nothing changed
  };

  Outcome outcome = Outcome::judged;
  RunInfo run;
  int parts = 0;  // that the run now has
  std::vector<AlertChange> changes;
};

struct BacklogIntake {
  size_t taken = 0;
  size_t repeated = 0;
};

// What a run of another branch does to the source's tests.
struct BranchVerdict {
  std::vector<Alert> alerts;
  std::vector<Alert> set_aside;  // failures of tests that are known to be flaky, or that already fail on the source
};

// Stores runs, applies the rules to them, and queues what people must be told. Each call is one transaction, so it
// happens wholly or not at all, and any number of processes may do this on one database.
// It keeps nothing between calls, and is for one thread at a time, as its Database is.
class Judge {
 public:
  Judge(const config::Config& config, store::Database& database, const Clock& clock);

  // Also saves `cursor` if there is one. Throws InputError if the run holds no results and names no breakage, or if the
  // same part of it came before with other content. A part of a polled source that states no `parts` is judged at once.
  Intake take(const config::Source& source, Run run, const std::optional<std::string>& cursor = std::nullopt);

  // Takes past runs until `next` gives none, oldest first, and queues one summary for them all.
  BacklogIntake take_backlog(const config::Source& source, const std::function<std::optional<Run>()>& next);

  // Queues the summary if `take` was given historic runs since the last one. Cheap if it was not.
  bool summarize_backlog(const config::Source& source);

  // Whether runs of this branch belong in the source's history. An empty branch always does.
  bool is_own_branch(const config::Source& source, const std::string& branch);

  // Judges a run against the source's baseline. Stores and sends nothing.
  BranchVerdict try_branch(const config::Source& source, Run run);

  // Does what time alone makes due: judges runs whose parts have settled, raises `stale`, and resolves the findings
  // of rules that were turned off. Returns whether it queued anything. It only reads when nothing is due.
  bool sweep(const config::Source& source);

  // Drops the results of runs that are past `config.retention` and that nothing needs. Returns how many.
  // If the settings have changed, it first saves the rules' memory anew, so that readers need not work it out.
  size_t apply_retention(const config::Source& source);

  // Resolves the alert and takes its new state as the baseline. Throws InputError unless it is open.
  Alert accept(AlertId id, const std::string& reason);

 private:
  const config::Config& config_;
  store::Database& database_;
  const Clock& clock_;
};

}  // namespace regressbot::daemon
