#include "daemon/judge/gate/comparison.h"

#include "rules/identity/renumber.h"

namespace regressbot::daemon {

Comparison::Comparison(const config::Config& config, const config::Source& source, store::Database& database,
                       PreparedRun run, const Catalog& names, TimePoint now)
    : history_(config, source, database), first_unstored_(history_.catalog().next_id()), no_alerts_(source.name) {
  RunInfo& info = run.indexed.info;
  info.key = key_of_the_run;
  info.id = info.id.empty() ? info.branch : info.id;
  info.time = run.stated_time.value_or(now);
  rules::renumber(run.indexed, names, history_.catalog(), rules::Purpose::compare);
  if (!run.part.name.empty()) {
    // One part of a run says nothing about the tests of the other parts.
    info.selective = true;
    for (Result& result : run.indexed.results.results) {
      result.incomplete = true;
    }
  }
  for (auto& [id, share] : rules::split_by_stream(std::move(run.indexed), history_.catalog())) {
    StreamHistory& stream = history_.stream(id);
    stream.append(std::make_shared<const RunInfo>(share.info));
    contexts_.push_back(stream.observe_last(no_alerts_, std::move(share.results), true));
  }
}

}  // namespace regressbot::daemon
