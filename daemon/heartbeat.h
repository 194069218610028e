#pragma once

#include <optional>
#include <stop_token>

#include "config/table.h"
#include "core/http.h"

namespace regressbot::daemon {

// Asks for a URL while all is well, so that something else can raise the alarm when the requests stop.
class Heartbeat {
 public:
  // Reads the [heartbeat] table, and throws InputError if it is wrong.
  explicit Heartbeat(const config::Table& table);

  bool is_set() const { return url_.has_value(); }
  Duration every() const { return every_; }

  // Throws UnavailableError, without the URL, unless the reply is a success.
  void beat(Http& http, const std::stop_token& stop = {}) const;

 private:
  std::optional<Secret> url_;
  Duration every_;
};

}  // namespace regressbot::daemon
