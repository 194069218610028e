#include "daemon/engine/replay.h"

#include "rules/intake.h"
#include "rules/replay.h"
#include "store/results.h"
#include "store/runs.h"

namespace regressbot::engine {

Replayed replay(fetchers::HistoryCsv& history, const config::Source& source, const config::Rulebook& rulebook) {
  Catalog catalog;
  rules::Replay judged(source, rulebook, catalog);
  history.rewind();
  while (std::optional<Run> run = history.next()) {
    RunInfo info = rules::describe_run(*run);
    info.time = run->time.value_or(TimePoint());
    RunResults results = rules::index_report(std::move(run->report), catalog, source.rewrites);
    rules::count_results(info, results, catalog);
    judged.add(std::move(info), std::move(results));
  }
  return {judged.alerts(), history.size()};
}

Replayed replay(store::Database& database, const config::Source& source, const config::Rulebook& rulebook) {
  const store::Transaction moment(database, store::Transaction::Mode::read);
  const store::Runs runs(database, source.name);
  const store::Results results(database, source.name);
  const Catalog stored = results.load_catalog();
  Catalog rewritten;
  rules::Replay judged(source, rulebook, source.rewrites.empty() ? stored : rewritten);
  const std::vector<RunKey> timeline = runs.timeline();
  for (const RunKey key : timeline) {
    RunResults of_run = results.load(key);
    if (!source.rewrites.empty()) {
      // Runs from before a rewrite was added were stored under their old names.
      of_run = rules::index_report(rules::report_of(of_run, stored), rewritten, source.rewrites);
    }
    judged.add(runs.find(key).value().info, std::move(of_run));
  }
  return {judged.alerts(), timeline.size()};
}

}  // namespace regressbot::engine
