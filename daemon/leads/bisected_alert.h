#pragma once

#include <string>

#include "config/config.h"
#include "core/json_fwd.h"
#include "core/model/alert.h"
#include "store/database.h"

// The database's side of `regressbot bisect ALERT`. The two messages are JSON, as they may cross the network.
namespace regressbot::daemon {

// {"source", "good", "bad", "kind", "test", "target", "known_rate"}; a commit that is not known is "". Throws
// InputError if there is no such alert, or no commit can have caused it.
Json bisect_question_of(AlertId id, const config::Config& config, store::Database& database);

// Takes {"good", "bad", "runs", "confidence", "culprit"}, where the culprit is a commit, or null if nothing changed.
// Keeps it with the alert, and tells those who were told of that.
void record_bisect_answer(AlertId id, const Json& answer, const std::string& by, const config::Config& config,
                          store::Database& database, TimePoint now);

}  // namespace regressbot::daemon
