#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "daemon/judge/judge.h"
#include "daemon/web/routes.h"
#include "store/mutes.h"

namespace regressbot::web {
namespace {

constexpr Duration longest_mute = std::chrono::days(3650);

// From the form, or else the query, which is handier in a script.
std::string field_of(Visit& visit, const std::string& name) {
  const std::string text = visit.form().get(name);
  return printable(trim(text.empty() ? visit.parameter(name) : text));
}

// Runs `write` on the alert that the path names, then shows the alert as it has become.
template <typename Write>
Response change_open_alert(Visit& visit, Write write) {
  const Alert alert = visit.alert(1);
  const auto number = static_cast<int64_t>(alert.id);
  if (!alert.is_open()) {
    throw Refusal(409, fmt::format("Alert {} has already resolved.", number));
  }
  store::Database database(visit.config().database);
  write(database, alert.id);
  visit.site().live.wake_courier();
  if (!visit.wants_json()) {
    return visit.go_to(fmt::format("/alerts/{}", number));
  }
  Visit afterwards(visit.site(), visit.request(), {visit.capture(0)});
  return alert_page(afterwards);
}

}  // namespace

Response mute_alert(Visit& visit) {
  return change_open_alert(visit, [&](store::Database& database, AlertId alert) {
    const double seconds = parse_seconds(field_of(visit, "for")).value_or(0);
    const std::string reason = field_of(visit, "reason");
    if (seconds < 1 || seconds > to_seconds(longest_mute)) {
      throw InputError("for: must be a time from a second to ten years, such as 12h or 7d");
    }
    if (reason.empty()) {
      throw InputError("reason: is empty; say why, for whoever wonders");
    }
    store::Mutes(database).add({.alert = alert, .until = visit.now() + from_seconds(seconds), .reason = reason});
  });
}

Response unmute_alert(Visit& visit) {
  return change_open_alert(
      visit, [](store::Database& database, AlertId alert) { store::Mutes(database).remove({.alert = alert}); });
}

Response accept_alert(Visit& visit) {
  return change_open_alert(visit, [&](store::Database& database, AlertId alert) {
    daemon::Judge(visit.config(), database, visit.site().clock).accept(alert, field_of(visit, "reason"));
  });
}

}  // namespace regressbot::web
