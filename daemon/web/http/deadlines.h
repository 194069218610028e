#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "core/clock.h"

namespace regressbot::web {

// Cuts off clients that are too slow. libmicrohttpd only notices silence, and a client that sends a byte now and then
// would keep its thread for ever. Thread-safe.
class Deadlines {
 public:
  explicit Deadlines(const Clock& clock);

  // Gives the client a short while from now, and more for the `bytes` that it must receive.
  void start(int socket, size_t bytes = 0);

  // Gives the client more time for `bytes` that it has sent.
  void extend(int socket, size_t bytes);

  // Must be called before the socket is closed.
  void cancel(int socket);

 private:
  void watch(const std::stop_token& stop);

  const Clock& clock_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<int, Duration> due_;  // by socket, in uptime
  std::jthread watcher_;
};

}  // namespace regressbot::web
