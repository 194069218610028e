#pragma once

#include <map>
#include <string>

#include "daemon/deliver/draft.h"

namespace regressbot::daemon {

// Takes the draft's events out of the outbox and records what was told, in one transaction.
void record_sent(const DeliveryContext& context, const Draft& draft, const std::map<AlertId, std::string>& receipts);

// Parks the draft's events, records what was told even so, and queues word of it for the other destinations.
void record_refused(const DeliveryContext& context, const Draft& draft, const std::map<AlertId, std::string>& receipts,
                    const std::string& reason, TimePoint now);

// Parks what waits for a destination that the config no longer has, and frees what was so parked for one that is back.
void park_orphans(const config::Config& config, store::Database& database, TimePoint now);

}  // namespace regressbot::daemon
