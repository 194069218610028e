#include "daemon/poll/spooling_http.h"

#include "core/errors.h"
#include "core/system/spool.h"

namespace regressbot::daemon {

HttpReply SpoolingHttp::send(const HttpRequest& request) {
  permit_.release();
  Spool body;
  HttpRequest spooled = request;
  spooled.reply_spool = &body;
  HttpReply reply = network_.send(spooled);
  try {
    if (reply.ok()) {
      permit_.acquire(body.size(), request.stop);
      reply.body = body.read_all();
    } else if (reply.status != 0) {
      reply.body = body.read_up_to(Spool::bytes_in_memory);
    }
    return reply;
  } catch (const UnavailableError& error) {
    return {.failure = error.what()};
  }
}

}  // namespace regressbot::daemon
