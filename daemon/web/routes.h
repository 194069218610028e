#pragma once

#include <span>
#include <string>
#include <string_view>

#include "daemon/web/request_context.h"

namespace regressbot::web {

// What a request must show before its handler runs.
enum class Guard {
  none,
  reader,     // the token or a session, if the dashboard is private
  same_site,  // that no other site sent it
  form,       // that, a session, and the session's form key
  bearer,     // the token
  upload,     // the token; and its body may be as large as a report
};

struct Route {
  std::string_view method;
  std::string_view pattern;  // `*` stands for one segment
  Guard guard;
  Response (*handler)(Visit&);
};

std::span<const Route> routes();

// Handlers throw a Refusal or another Error to fail. One that is listed twice serves a page and its JSON.
Response front_page(Visit& visit);
Response alerts_page(Visit& visit);
Response alert_page(Visit& visit);
Response source_page(Visit& visit);
Response test_page(Visit& visit);
Response list_alerts(Visit& visit);
Response mute_alert(Visit& visit);
Response unmute_alert(Visit& visit);
Response accept_alert(Visit& visit);
Response take_run(Visit& visit);
Response metrics(Visit& visit);
Response sign_in_page(Visit& visit);
Response sign_in(Visit& visit);
Response sign_out(Visit& visit);
Response health(Visit& visit);
Response static_file(Visit& visit);

Response error_page(const Visit& visit, int status, const std::string& message);

// The sign-in page in place of what was refused, leading back to that.
Response ask_to_sign_in(const Visit& visit, const std::string& message);

}  // namespace regressbot::web
