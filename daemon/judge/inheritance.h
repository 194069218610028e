#pragma once

#include "daemon/judge/source_history.h"
#include "rules/indexing.h"

namespace regressbot::daemon {

// Gives the run's heirs the recent results, open findings and accepts of their former tests, so that telling namesakes
// or environments apart opens and closes no alert, and a break in that very run is still told. A former test that the
// run no longer has is not missed. Call it before the run is stored.
void hand_down_history(const rules::IndexedRun& run, const std::string& source, store::Database& database,
                       SourceHistory& history, rules::OpenAlerts& open_alerts);

}  // namespace regressbot::daemon
