#pragma once

#include <optional>
#include <set>

#include "daemon/deliver/alert_filter.h"
#include "store/delivery_log.h"

// What is new about an alert for one destination. The alert may have changed again since its events were queued, so
// it is compared with what was last told.
namespace regressbot::daemon {

// What has happened to an alert, beside what the alert itself shows.
struct Occasion {
  std::set<Change> changes;
  std::optional<store::Told> told;
  int64_t findings_announced = 0;  // how many were open at the destination's last message; edits do not count
  bool is_unmuted = false;         // a mute that held some of it back has just ended
};

// Nothing if there is nothing to tell.
std::optional<notifiers::News> news_of(FilteredAlert filtered, const Occasion& occasion,
                                       const notifiers::Audience& audience);

store::Told told_after(const std::optional<store::Told>& before, const Alert& alert, TimePoint now);

}  // namespace regressbot::daemon
