#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/model/alert.h"
#include "notifiers/notifier.h"
#include "store/saved_state.h"

namespace regressbot::daemon {

// The open findings of an alert in a few numbers: enough to say later what has changed.
struct Outline {
  int64_t findings = 0;
  int64_t newest_finding = 0;
  int64_t notes = 0;
  int64_t notes_digest = 0;
  int64_t times_digest = 0;

  static Outline of(const Alert& alert);
};

// What a destination has been told of one alert.
struct Told {
  bool is_open = true;  // as far as the destination knows
  TimePoint first_at;
  TimePoint reminded_at;  // at first, `first_at`
  Outline outline;
  std::string link;
};

// News that a mute keeps back.
struct Held {
  TimePoint until;  // when the first of its mutes ends
  Change change = Change::opened;
};

// One destination's part of the saved state: what the courier has told it, and its notifier's own memory.
class CourierLog final : public notifiers::NotifierState {
 public:
  CourierLog(store::Database& database, const std::string& destination);

  std::optional<Told> told(AlertId alert) const;
  std::map<AlertId, Told> told_open() const;
  void set_told(AlertId alert, const Told& told);

  std::map<AlertId, Held> held() const;
  void set_held(AlertId alert, const std::optional<Held>& held);

  // When something last happened or may next happen, by name.
  std::optional<TimePoint> moment(const std::string& name) const;
  void set_moment(const std::string& name, TimePoint time);

  // A count, by name; 0 at first.
  int64_t tally(const std::string& name) const;
  void set_tally(const std::string& name, int64_t count);

  std::string get(const std::string& key) const override;
  void put(const std::string& key, const std::string& value) override;

 private:
  store::SavedState courier_;
  store::SavedState notifier_;
};

}  // namespace regressbot::daemon
