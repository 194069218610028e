#pragma once

#include <stop_token>
#include <thread>

#include "daemon/cli/command.h"

namespace regressbot::cli {

// While this exists, SIGTERM and SIGINT ask for a stop. If the stop takes over four seconds, the process ends there
// and then, which the database is made to survive. There can be only one of these at a time.
class Signals {
 public:
  enum class HangUp { stops, reloads };

  // `status_if_late` is the exit status of such an end.
  Signals(HangUp hang_up, Exit status_if_late);
  ~Signals();

  std::stop_token stop() const { return stop_.get_token(); }

  // Whether a SIGHUP came since the last call.
  static bool take_reload_request();

 private:
  std::stop_source stop_;
  std::jthread watcher_;
};

}  // namespace regressbot::cli
