#pragma once

#include "config/config.h"
#include "forge/code/code_host.h"
#include "store/database.h"

namespace regressbot::daemon {

// Reads the source's CODEOWNERS, and the files and suspects of each open alert that is new or has changed, and saves
// them. Destinations that were told of an alert before then get an update. It holds no transaction while it waits for
// `host`, and throws as that does; what was done by then is kept. After `awaited_until`, an alert that
// still waits in the outbox may be on its way without them.
void look_up_leads(const config::Config& config, const config::Source& source, store::Database& database,
                   forge::CodeHost& host, TimePoint now, std::chrono::steady_clock::time_point awaited_until);

}  // namespace regressbot::daemon
