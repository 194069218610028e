#pragma once

#include "config/config.h"
#include "store/runs.h"

namespace regressbot::daemon {

// Takes the run out of its stream's history, inside the caller's write transaction.
void drop_run(store::Database& database, const std::string& source, store::StoredRun run);

// Drops the results of runs that are past `config.retention` and that nothing needs, and returns how many runs are gone
// from every stream. It decides outside the lock and writes in short transactions.
size_t drop_old_runs(const config::Config& config, const config::Source& source, store::Database& database,
                     TimePoint now);

// Drops the names that no kept run has. As that means reading the runs, it waits until the names have grown by an
// eighth.
void drop_unused_names(const config::Config& config, const config::Source& source, store::Database& database);

}  // namespace regressbot::daemon
