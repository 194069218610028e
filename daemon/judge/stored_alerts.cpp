#include "daemon/judge/stored_alerts.h"

#include "store/alerts.h"
#include "store/runs.h"

namespace regressbot::daemon {

rules::OpenAlerts load_open_alerts(store::Database& database, const std::string& source) {
  store::Alerts alerts(database);
  return {source, alerts.list({.source = source}), {alerts.next_alert_id(), alerts.next_finding_id()}};
}

void save_changes(store::Database& database, const rules::OpenAlerts::Changes& changed) {
  store::Alerts alerts(database);
  for (const Alert* alert : changed.alerts) {
    alerts.save(*alert);
  }
  for (const auto& [alert, finding] : changed.findings) {
    alerts.save(alert, *finding);
  }
}

void queue_for_all(const config::Config& config, store::Database& database, store::Event event) {
  if (event.type == store::Event::Type::changes && event.changes.empty()) {
    return;
  }
  for (const config::Notifier& notifier : config.notifiers) {
    event.destination = notifier.name;
    store::Outbox(database).add(event);
  }
}

bool commit_changes(const config::Config& config, store::Database& database, const std::string& source,
                    rules::OpenAlerts& open_alerts, TimePoint now) {
  const rules::OpenAlerts::Changes changed = open_alerts.take_changes(now);
  save_changes(database, changed);
  queue_for_all(config, database, {.source = source, .changes = changed.changes, .created_at = now});
  return !changed.changes.empty();
}

RunRef latest_run(store::Database& database, const std::string& source) {
  const std::vector<store::StoredRun> newest = store::Runs(database, source).newest(1);
  return newest.empty() ? nullptr : std::make_shared<const RunInfo>(newest.front().info);
}

}  // namespace regressbot::daemon
