#include "core/clock.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <random>

namespace regressbot {

TimePoint SystemClock::now() const { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Duration SystemClock::uptime() const {
  return std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

bool SystemClock::sleep_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

Duration back_off(int failures, Duration first, Duration longest) {
  thread_local std::minstd_rand random(std::random_device{}());
  const double full = std::min(std::ldexp(to_seconds(first), std::clamp(failures - 1, 0, 40)), to_seconds(longest));
  return from_seconds(full * std::uniform_real_distribution(0.75, 1.0)(random));
}

}  // namespace regressbot
