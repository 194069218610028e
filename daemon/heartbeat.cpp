#include "daemon/heartbeat.h"

#include <fmt/core.h>

#include "core/errors.h"

namespace regressbot::daemon {

Heartbeat::Heartbeat(const config::Table& table)
    : url_(table.secret_url("url")), every_(table.duration("every").value_or(std::chrono::minutes(1))) {
  if (table.has("every") && !url_) {
    table.fail_missing("url");
  }
  if (every_ < std::chrono::milliseconds(100)) {
    table.fail("every", "must be 100ms or more");
  }
}

void Heartbeat::beat(Http& http, const std::stop_token& stop) const {
  const HttpReply reply = http.send({.url = url_->reveal(), .timeout = std::chrono::seconds(10), .stop = stop});
  if (!reply.ok()) {
    throw UnavailableError(fmt::format("the heartbeat was not taken: {}",
                                       reply.status == 0 ? reply.failure : fmt::format("HTTP {}", reply.status)));
  }
}

}  // namespace regressbot::daemon
