#pragma once

#include <span>
#include <vector>

#include "daemon/judge/prepared_run.h"
#include "daemon/judge/source_history.h"

namespace regressbot::daemon {

// A run of another branch, put at the end of the source's history in memory alone. It is for the length of one
// transaction, which is the caller's.
class Comparison {
 public:
  // `names` is the catalog that the run was prepared with.
  Comparison(const config::Config& config, const config::Source& source, store::Database& database, PreparedRun run,
             const Catalog& names, TimePoint now);

  // One for each stream that has the run, and last that of `whole_source`.
  std::span<const rules::RuleContext> contexts() const { return contexts_; }

  SourceHistory& history() { return history_; }

  // The first id that was given only for this run.
  TestId first_unstored() const { return first_unstored_; }

  static constexpr auto key_of_the_run = static_cast<RunKey>(UINT32_MAX);

 private:
  SourceHistory history_;
  TestId first_unstored_;
  rules::OpenAlerts no_alerts_;
  std::vector<rules::RuleContext> contexts_;
};

}  // namespace regressbot::daemon
