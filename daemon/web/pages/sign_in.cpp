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

Response go_with_cookie(const RequestContext& context, const std::string& next, const std::string& cookie) {
  Response response = context.go_to(path_or_front(next));
  response.headers.emplace_back("Set-Cookie", cookie);
  return response;
}

Response sign_in_form(const RequestContext& context, const std::string& next, const std::string& problem, int status) {
  return context.show("sign_in", {{"next", path_or_front(next)}, {"problem", problem}}, status);
}

}  // namespace

Response sign_in_page(RequestContext& context) {
  const Access& access = context.server().access;
  const std::string next = context.parameter("next");
  if (access.is_signed_in(context.request())) {
    return context.go_to(path_or_front(next));
  }
  if (const std::string ticket = context.parameter("ticket"); !ticket.empty()) {
    return go_with_cookie(context, next, access.sign_in_with_ticket(context.request(), ticket));
  }
  return sign_in_form(context, next, "", 200);
}

Response sign_in(RequestContext& context) {
  const std::string next = context.form().get("next");
  try {
    return go_with_cookie(
        context, next,
        context.server().access.sign_in_with_token(context.request(), trim(context.form().get("token"))));
  } catch (const Refusal& refusal) {
    return sign_in_form(context, next, refusal.what(), refusal.status());
  }
}

Response sign_out(RequestContext& context) {
  return go_with_cookie(context, "/", context.server().access.sign_out(context.request()));
}

Response ask_to_sign_in(const RequestContext& context, const std::string& message) {
  const Request& request = context.request();
  const std::string path = local_path(context.server(), request);
  if (request.method == "POST" || path == "/sign-in") {
    return sign_in_form(context, path.substr(0, path.rfind('/')), message, 401);  // a form lies just below its page
  }
  return sign_in_form(context, request.raw_query.empty() ? path : path + "?" + request.raw_query, "", 401);
}

}  // namespace regressbot::web
