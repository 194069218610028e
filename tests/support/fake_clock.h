#pragma once

#include <atomic>

#include "core/clock.h"

namespace regressbot::testing {

// Starts on Tuesday 2026-12-01 at noon UTC, and moves only when told to or slept on.
class FakeClock final : public Clock {
 public:
  TimePoint now() const override { return start + uptime() + Duration(jumped_ms_); }
  Duration uptime() const override { return Duration(uptime_ms_); }

  bool sleep_for(Duration duration, const std::stop_token& stop) override {
    advance(duration);
    return !stop.stop_requested();
  }

  void advance(Duration duration) { uptime_ms_ += duration.count(); }

  // Moves the calendar alone, as when someone sets the machine's clock.
  void jump(Duration duration) { jumped_ms_ += duration.count(); }

  static constexpr TimePoint start{std::chrono::seconds(1'796'126'400)};

 private:
  std::atomic<int64_t> uptime_ms_ = 0;
  std::atomic<int64_t> jumped_ms_ = 0;
};

}  // namespace regressbot::testing
