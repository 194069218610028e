#include <algorithm>

#include "core/json.h"
#include "core/text.h"
#include "daemon/web/routes.h"

namespace regressbot::web {
namespace {

// Anything but a plain path could lead a browser to another site: "//host", "/\host", "/<tab>/host".
std::string path_or_front(const std::string& next) {
  const bool is_plain = std::ranges::all_of(next, [](char c) { return c > ' ' && c < '\x7f' && c != '\\'; });
  return is_plain && next.starts_with('/') && !next.starts_with("//") ? next : "/";
}

Response go_with_cookie(const Visit& visit, const std::string& next, const std::string& cookie) {
  Response response = visit.go_to(path_or_front(next));
  response.headers.emplace_back("Set-Cookie", cookie);
  return response;
}

Response sign_in_form(const Visit& visit, const std::string& next, const std::string& problem, int status) {
  return visit.show("sign_in", {{"next", path_or_front(next)}, {"problem", problem}}, status);
}

}  // namespace

Response sign_in_page(Visit& visit) {
  const Access& access = visit.site().access;
  const std::string next = visit.parameter("next");
  if (access.is_signed_in(visit.request())) {
    return visit.go_to(path_or_front(next));
  }
  if (const std::string ticket = visit.parameter("ticket"); !ticket.empty()) {
    return go_with_cookie(visit, next, access.sign_in_with_ticket(visit.request(), ticket));
  }
  return sign_in_form(visit, next, "", 200);
}

Response sign_in(Visit& visit) {
  const std::string next = visit.form().get("next");
  try {
    return go_with_cookie(visit, next,
                          visit.site().access.sign_in_with_token(visit.request(), trim(visit.form().get("token"))));
  } catch (const Refusal& refusal) {
    return sign_in_form(visit, next, refusal.what(), refusal.status());
  }
}

Response sign_out(Visit& visit) { return go_with_cookie(visit, "/", visit.site().access.sign_out(visit.request())); }

Response ask_to_sign_in(const Visit& visit, const std::string& message) {
  const Request& request = visit.request();
  const std::string path = local_path(visit.site(), request);
  if (request.method == "POST" || path == "/sign-in") {
    return sign_in_form(visit, path.substr(0, path.rfind('/')), message, 401);  // a form lies just below its page
  }
  return sign_in_form(visit, request.raw_query.empty() ? path : path + "?" + request.raw_query, "", 401);
}

}  // namespace regressbot::web
