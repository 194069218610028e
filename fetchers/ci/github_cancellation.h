#pragma once

#include <stop_token>
#include <string>

#include "fetchers/web/client.h"

namespace regressbot::fetchers {

// GitHub calls a run `cancelled` whether a job hung until its time limit or someone stopped it.
struct Cancellation {
  bool is_deliberate = false;  // by a person, or for a newer run in its concurrency group
  std::string time_out;        // which job timed out, if one did
};

// Asks the annotations of the run's jobs. Says nothing if they cannot be read, as with a token that may not read
// checks. Throws UnavailableError only for a rate limit or at `stop`.
Cancellation explain_cancellation(const WebClient& web, const std::string& repository_url, const std::string& run,
                                  const std::stop_token& stop);

}  // namespace regressbot::fetchers
