#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "rules/alerts/open_alerts.h"
#include "store/database.h"
#include "store/outbox.h"

// Between a source's OpenAlerts and the database. Call these inside a transaction.
namespace regressbot::daemon {

rules::OpenAlerts load_open_alerts(store::Database& database, const std::string& source);

void save_changes(store::Database& database, const rules::OpenAlerts::Changes& changed);

// Queues a copy of the event for each destination.
void queue_for_all(const config::Config& config, store::Database& database, store::Event event);

// Saves and queues what was done to the alerts outside any run. Returns whether that was anything.
bool commit_changes(const config::Config& config, store::Database& database, const std::string& source,
                    rules::OpenAlerts& open_alerts, TimePoint now);

// Puts every open finding to `reviewer` outside any run. One that ends does so in its stream's latest run.
void review_stored(store::Database& database, const std::string& source, rules::OpenAlerts& open_alerts,
                   const rules::OpenAlerts::Reviewer& reviewer);

}  // namespace regressbot::daemon
