#pragma once

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "rules/identity/run_indexer.h"
#include "store/runs.h"

namespace regressbot::daemon {

// A run as far as it can be worked out before the database is locked. Its ids are those of a catalog of the caller's.
struct PreparedRun {
  rules::IndexedRun indexed;
  store::Part part;
  std::optional<TimePoint> stated_time;
  bool amends = false;
  bool historic = false;
  Proposal proposal;
  std::string upload_key;
};

// Prepares one run. Targets that it is given while the report is still being read are numbered on a second thread, so a
// large report is never in memory whole.
class RunPreparer {
 public:
  // `variant` is as in Run. `names` and `source` must outlive it, and `names` is not to be touched until `finish`.
  RunPreparer(Catalog& names, const config::Source& source, const std::string& variant)
      : names_(names), indexer_(names, source, variant) {}

  void add(Target target);
  size_t cases_added() const { return cases_added_; }

  // With the rest of the run. Throws InputError if it holds no results and names no breakage, or more than the limit.
  PreparedRun finish(Run run, const Limits& limits) &&;

 private:
  void wait_for_batch();

  Catalog& names_;
  rules::RunIndexer indexer_;
  size_t cases_added_ = 0;
  std::vector<Target> next_batch_;
  size_t cases_in_next_batch_ = 0;
  std::future<std::vector<Target>> batch_;  // last, so that it ends before what it uses
};

inline PreparedRun prepare_run(Run run, Catalog& names, const config::Source& source, const Limits& limits) {
  RunPreparer preparer(names, source, run.variant);
  return std::move(preparer).finish(std::move(run), limits);
}

}  // namespace regressbot::daemon
