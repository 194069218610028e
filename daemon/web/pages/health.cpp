#include "core/text.h"
#include "daemon/web/routes.h"

namespace regressbot::web {

// Open to anyone, so that a load balancer needs no token. Only a reader learns which loop is stuck.
Response health(RequestContext& context) {
  const std::vector<std::string> stuck = context.server().live.stuck_loops();
  Response response{.content_type = "text/plain; charset=utf-8", .body = "ok\n"};
  if (!stuck.empty()) {
    response.status = 503;
    response.body = context.server().access.reader_of(context.request()).may(Right::read)
                        ? "stuck: " + join(stuck, ", ") + "\n"
                        : "stuck\n";
  }
  return response;
}

}  // namespace regressbot::web
