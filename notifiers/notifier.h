#pragma once

#include <functional>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "notifiers/bulletin.h"
#include "notifiers/paced_http.h"

namespace regressbot::notifiers {

// What one destination remembers across restarts. A change is durable when it returns.
class NotifierState {
 public:
  virtual ~NotifierState() = default;

  virtual std::string get(const std::string& key) const = 0;  // "" if absent
  virtual void put(const std::string& key, const std::string& value) = 0;

  // Keeps all the changes that `write` makes, or none.
  virtual void write_together(const std::function<void()>& write) { write(); }

  // For a tracker: the numbers of the issues in `repo` that tell of an alert.
  virtual std::vector<int64_t> issues_of(const std::string& repo, AlertId alert) const = 0;
  virtual void add_issue(const std::string& repo, AlertId alert, int64_t number) = 0;
  virtual void remove_issue(const std::string& repo, AlertId alert, int64_t number) = 0;
};

// What a notifier works with during one call.
struct SendContext {
  PacedHttp& paced_http;
  NotifierState& state;
  std::ostream& console;

  // Another alert as it stands now, for rewriting a message or an issue that tells of several.
  std::function<std::optional<News>(AlertId)> look_up;

  // Where each alert can be read, for a service that says so. An alert listed here counts as told even if the rest
  // of the bulletin is refused.
  std::map<AlertId, std::string> receipts;

  // Set by a notifier that wants a `refresh` after that long, to look at the service again.
  std::optional<Duration> follow_up_after;
};

// One destination. It keeps nothing between calls that `NotifierState` should hold, and any thread may call it.
// Calls throw UnavailableError when a later try may work, and RefusedError when none will.
class Notifier {
 public:
  virtual ~Notifier() = default;

  // The same bulletin may come again after a failure or a crash.
  virtual void deliver(const Bulletin& bulletin, SendContext& context) const = 0;

  // Tries the set-up without leaving anything to clean up, and says what it did. By default it sends a notice.
  virtual std::string try_out(SendContext& context) const;

  // Whether someone at this destination has taken the alert on.
  virtual bool is_taken(AlertId /*alert*/, SendContext& /*context*/) const { return false; }

  // Whether it can find what an earlier database told it, and so takes `inherited` bulletins.
  virtual bool outlives_the_database() const { return false; }

  // Whether it shows an alert's recent history, and so takes a `refresh` of the alert after later runs.
  virtual bool shows_history() const { return false; }

  virtual WriteLimits write_limits() const { return {}; }

  // How often it must be sent a `refresh`, if at all.
  virtual std::optional<Duration> refresh_interval() const { return std::nullopt; }
};

}  // namespace regressbot::notifiers
