#include "daemon/judge/prepared_run.h"

namespace regressbot::daemon {

PreparedRun prepare_run(Run run, Catalog& names, const config::Source& source, const Limits& limits) {
  rules::require_results(run, limits);
  rules::IndexedRun indexed = rules::index_run(run, names, source.rewrites);
  const uint64_t digest = rules::digest_of(indexed.results, names);
  return {.indexed = std::move(indexed),
          .part = {.name = run.part, .variant = run.variant, .digest = digest},
          .stated_time = run.time,
          .amends = run.amends,
          .historic = run.historic};
}

}  // namespace regressbot::daemon
