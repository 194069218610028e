#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/deliver/alert_filter.h"
#include "store/delivery_log.h"
#include "store/outbox.h"

namespace regressbot::daemon {

// What the parts of the courier need to work for one destination on one connection.
struct DeliveryContext {
  const config::Config& config;
  const std::string& destination;
  const notifiers::Audience& audience;
  store::Database& database;
  bool outlives_the_database = false;  // the destination may hold what an earlier database told it

  store::DeliveryLog log() const { return {database, destination}; }
  AlertFilter filter(TimePoint now) const { return {config, audience, database, now}; }
};

// The next bulletin for a destination, and what to write down once it has gone.
struct Draft {
  std::vector<store::Event> events;
  notifiers::Bulletin bulletin;
  std::map<AlertId, store::Told> told;
  std::map<AlertId, int64_t> announced;  // for each of `told`, its `announced_tally`
  std::map<AlertId, std::optional<store::Held>> held;

  bool has_something_to_say() const;
};

// Names the tally of how many findings the alert had open when it last got a message, as opposed to an edit.
std::string announced_tally(AlertId alert);

enum class Folding : uint8_t { allowed, off };

// Turns the oldest waiting event, or a whole backlog, into news, from the alerts as they are now. It writes nothing.
std::optional<Draft> draft_next(const DeliveryContext& context, TimePoint now, Folding folding = Folding::allowed);

}  // namespace regressbot::daemon
