#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "daemon/deliver/draft.h"

namespace regressbot::daemon {

// Queues the events that time alone brings: news whose mute has ended, reminders, the digest and refreshes.
// Call it only when nothing waits, so that none of them piles up behind a destination that is down.
class TimedEvents {
 public:
  struct Needs {
    std::optional<Duration> refresh_interval;
    std::function<bool(AlertId)> is_taken;
    bool latest_history = false;
  };

  TimedEvents(const DeliveryContext& context, Needs needs) : context_(context), needs_(std::move(needs)) {}

  void queue_what_is_due(TimePoint now);

  // Has a refresh queued at that time, even after a restart.
  void follow_up_at(TimePoint time);

 private:
  void follow_up(TimePoint now);
  void release_held(TimePoint now);
  void remind(Duration interval, TimePoint now);
  void digest(Duration time_of_day, TimePoint now);
  void refresh(Duration interval, TimePoint now);
  void follow_inherited(const std::string& source, TimePoint now);
  void follow_quarantine(TimePoint now);
  void follow_history(TimePoint now);
  void queue(EventType type, std::vector<AlertChange> changes, TimePoint now);

  DeliveryContext context_;
  Needs needs_;
  std::map<std::string, size_t> runs_seen_;    // by source
  std::map<std::string, int64_t> runs_shown_;  // by source, its newest run when every history was last up to date
  std::string quarantine_seen_;
  std::optional<std::string> mutes_seen_;  // absent at the start, when the config's own mutes may have changed
};

}  // namespace regressbot::daemon
