#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "config/config.h"
#include "core/clock.h"
#include "core/model/alert.h"
#include "core/model/catalog.h"
#include "core/model/report.h"
#include "daemon/judge/prepared_run.h"
#include "rules/gate/branch_verdict.h"
#include "store/database.h"

namespace regressbot::daemon {

// What became of a run that was handed in.
struct Intake {
  enum class Outcome {
    judged,
    waiting,   // for more parts
    late,      // older than the newest run of its stream: it joined the history, and the newest was judged again
    repeated,  // it was there already, and nothing changed
  };

  Outcome outcome = Outcome::judged;
  RunInfo run;    // as its variant has it, if the report was of one
  int parts = 0;  // that the run now has
  std::vector<AlertChange> changes;
};

std::string_view to_string(Intake::Outcome outcome);

struct BacklogIntake {
  size_t taken = 0;
  size_t repeated = 0;
};

// How much of the past is gone through at a time, in results. Several million take a second.
struct WorkLimits {
  size_t under_lock = 2'000'000;
  size_t in_a_step = 20'000'000;  // outside the lock, between two checkpoints
};

// Stores runs, applies the rules to them, and queues what people must be told. Any number of processes may do this on
// one database. A run is stored together with its alerts, its events and the cursor, or not at all. If its stream's
// past must first be gone through at length, it is stored at once and judged after that, by `catch_up`.
// It keeps nothing between calls, and is for one thread at a time, as its Database is.
class Judge {
 public:
  // `stop` cuts long work short between two steps. A later `sweep` goes on from there.
  Judge(const config::Config& config, store::Database& database, const Clock& clock, std::stop_token stop = {},
        WorkLimits limits = {});

  // Also saves `cursor` if there is one. Throws InputError if the run holds no results and is no outage, or if the
  // same part of it came before with other content. A part of a polled source that states no `parts` is judged at once.
  Intake take(const config::Source& source, Run run, const std::optional<std::string>& cursor = std::nullopt);

  // A run that somebody sent, prepared with `names`. If it is of the source's own branch it is taken. If not, it is
  // judged against the source's baseline, and nothing is stored or sent.
  std::variant<Intake, rules::BranchVerdict> push(const config::Source& source, PreparedRun run, Catalog names);

  // For a run whose report was refused as empty. If it is a whole run of the source's own branch, and the source
  // has had tests, it is taken as a run that broke. Returns whether it was.
  bool push_empty(const config::Source& source, Run run, const std::string& cause = report_lists_no_tests);

  // Takes past runs, oldest first, and queues one summary for them all. It reads and checks them all before it stores
  // any, so a bad one stores nothing, and then stores them in short transactions.
  BacklogIntake take_backlog(const config::Source& source, const std::function<std::optional<Run>()>& next);

  // Queues the summary if `take` was given historic runs since the last one. Cheap if it was not.
  bool summarize_backlog(const config::Source& source);

  // Judges each stream whose history or settings have changed since its last run was judged. Cheap if there is none.
  std::vector<AlertChange> catch_up(const config::Source& source);

  // Ends the open findings that this config would not have raised, without waiting for a run. It reads them all, so
  // call it once for each config. Returns whether it queued anything.
  bool adopt_settings(const config::Source& source);

  // Does what time alone makes due: one step of `catch_up`, judging runs whose parts have settled, and raising `stale`.
  // Returns whether it queued anything. It only reads when nothing is due.
  bool sweep(const config::Source& source);

  // Drops the results and names that are past `config.retention` and that nothing needs. Returns how many runs of the
  // source's own branch.
  size_t apply_retention(const config::Source& source);

  // Resolves the alert and takes its new state as the baseline. Throws InputError unless it is open.
  Alert accept(AlertId id, const std::string& reason, const std::string& by);

 private:
  Intake judge_and_commit(const config::Source& source, PreparedRun run, Catalog names,
                          store::Transaction& transaction);
  bool catch_up_a_step(const config::Source& source, TimePoint now, bool is_historic,
                       std::vector<AlertChange>& changes);
  bool expects_tests(const config::Source& source, const Run& run);
  bool finish_backlog_left_behind(const config::Source& source);

  const config::Config& config_;
  store::Database& database_;
  const Clock& clock_;
  std::stop_token stop_;
  WorkLimits limits_;
};

}  // namespace regressbot::daemon
