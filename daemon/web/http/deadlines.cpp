#include "daemon/web/http/deadlines.h"

#include <algorithm>

#include <sys/socket.h>

namespace regressbot::web {
namespace {

constexpr Duration patience = std::chrono::seconds(10);
constexpr size_t slowest_bytes_a_millisecond = 16;
constexpr Duration look_every{250};

Duration time_for(size_t bytes) { return Duration(bytes / slowest_bytes_a_millisecond); }

}  // namespace

Deadlines::Deadlines(const Clock& clock)
    : clock_(clock), watcher_([this](const std::stop_token& stop) { watch(stop); }) {}

void Deadlines::start(int socket, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  due_[socket] = clock_.uptime() + patience + time_for(bytes);
  changed_.notify_one();
}

void Deadlines::extend(int socket, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = due_.find(socket); entry != due_.end()) {
    // Capped, or a client that sent much at first could then stay silent for hours.
    entry->second = std::min(entry->second + time_for(bytes), clock_.uptime() + 6 * patience);
  }
}

void Deadlines::cancel(int socket) {
  const std::scoped_lock lock(mutex_);
  due_.erase(socket);
}

void Deadlines::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested() && changed_.wait(lock, stop, [this] { return !due_.empty(); })) {
    const Duration now = clock_.uptime();
    for (auto entry = due_.begin(); entry != due_.end();) {
      if (entry->second <= now) {
        shutdown(entry->first, SHUT_RDWR);
        entry = due_.erase(entry);
      } else {
        ++entry;
      }
    }
    changed_.wait_for(lock, stop, look_every, [] { return false; });
  }
}

}  // namespace regressbot::web
