#pragma once

#include <map>
#include <optional>
#include <vector>

#include "config/config.h"
#include "daemon/judge/norms.h"
#include "daemon/leads/lead_reader.h"
#include "notifiers/audience.h"
#include "notifiers/bulletin.h"
#include "rules/gate/quarantine.h"
#include "store/database.h"

namespace regressbot::daemon {

// An alert as one destination may see it.
struct FilteredAlert {
  notifiers::News news;   // `standing` or `resolved`; without its muted findings, unless that would leave none to tell
  bool is_muted = false;  // there is nothing to tell but muted findings
  std::vector<Mute> mutes;             // that people set, and that cover any of it
  std::optional<TimePoint> mute_ends;  // when the first muted finding is free again
};

// Applies one destination's routes, redactions and mutes as they are at one moment.
class AlertFilter {
 public:
  AlertFilter(const config::Config& config, const notifiers::Audience& audience, store::Database& database,
              TimePoint now);

  // Nothing if the alert is not routed here.
  std::optional<FilteredAlert> look_at(AlertId id) const;

 private:
  void add_quarantine(notifiers::News& news) const;

  const config::Config& config_;
  const notifiers::Audience& audience_;
  store::Database& database_;
  TimePoint now_;
  std::vector<Mute> mutes_;
  Norms norms_;
  mutable LeadReader leads_;
  mutable std::map<std::string, rules::Quarantine> quarantines_;  // by source, loaded when first needed
};

}  // namespace regressbot::daemon
