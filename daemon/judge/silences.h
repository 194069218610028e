#pragma once

#include <vector>

#include "config/config.h"
#include "rules/alerts/open_alerts.h"
#include "store/database.h"

namespace regressbot::daemon {

// The `stale` findings that are due and are neither open nor accepted: the source's, and each variant's. It only reads.
std::vector<rules::NewFinding> find_silences(const config::Config& config, store::Database& database,
                                             const config::Source& source, TimePoint now);

}  // namespace regressbot::daemon
