#pragma once

#include <optional>
#include <unordered_map>

#include "config/config.h"
#include "rules/rule_context.h"
#include "store/alerts.h"
#include "store/results.h"
#include "store/runs.h"

namespace regressbot::daemon {

// One source's stored history as the rules need it, for the length of one transaction.
//
// The rules' memory is saved after each of the last few runs. A run that arrives late or is amended makes the later
// copies void; the memory is then worked out from the last good copy, or from the first run if there is none.
class SourceHistory final : public rules::History {
 public:
  SourceHistory(const config::Config& config, const config::Source& source, store::Database& database);

  Catalog& catalog() { return catalog_; }

  // The rules' memory after the last run of the timeline.
  const rules::Memory& memory();

  // Adds a run at the end of the timeline and returns what stands out in it. It need not be stored, but `results`
  // must last for as long as the history is read before the next change to it.
  rules::Observation append(const RunRef& run, const RunResults& results, bool is_one_off = false);

  // Takes the last run off the timeline, so that it can be appended again with other results.
  void take_back_last();

  // The stored run was added, moved or changed somewhere in the past.
  void forget_from(RunKey changed);

  // What the rules may look at for the timeline's last run. The arguments must outlive it.
  rules::RuleContext rule_context(const rules::OpenAlerts& open_alerts, const RunResults& results,
                                  const rules::Observation& seen);

  // Saves new names, and what the rules have worked out.
  void save();

  std::span<const RunKey> timeline() override { return timeline_; }
  RunRef run(RunKey key) override;
  Result result(RunKey key, TestId test) override;
  rules::GroupPace pace(RunKey key, TestId group) override;
  std::optional<Finding> last_resolved(Kind kind, TestId series) override;
  std::optional<Finding> last_accepted(Kind kind, TestId series) override;

 private:
  void void_memory_from(size_t position);
  rules::Observation observe(const RunInfo& info, const RunResults& results, bool is_one_off);

  const config::Config& config_;
  const config::Source& source_;
  store::Runs runs_;
  store::Results results_;
  store::Alerts alerts_;
  rules::ObserveSettings loosest_;
  std::string stamp_;
  Catalog catalog_;
  TestId saved_ids_;
  std::vector<RunKey> timeline_;

  std::optional<rules::Memory> memory_;
  bool memory_is_saved_ = true;
  std::unordered_map<RunKey, RunRef> known_runs_;
  std::unordered_map<RunKey, rules::Pace> paces_;
  std::vector<RunKey> unsaved_paces_;

  // Decoded blocks, by run and block. The rules go through ids in order, so it is emptied rather than aged.
  std::unordered_map<uint64_t, std::vector<Result>> blocks_;
  size_t cached_results_ = 0;
  RunKey appended_ = RunKey::none;
  std::span<const Result> appended_results_;
};

}  // namespace regressbot::daemon
