#pragma once

#include <stop_token>

#include "core/time.h"

namespace regressbot {

// The seam to time. Implementations are thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  // Calendar time. It can jump, so schedule by `uptime`.
  virtual TimePoint now() const = 0;

  // Time since some fixed moment. It never jumps, and means nothing after a restart.
  virtual Duration uptime() const = 0;

  // Returns false if `stop` cut the sleep short.
  virtual bool sleep_for(Duration duration, const std::stop_token& stop) = 0;
};

class SystemClock final : public Clock {
 public:
  TimePoint now() const override;
  Duration uptime() const override;
  bool sleep_for(Duration duration, const std::stop_token& stop) override;
};

// The wait after `failures` failures in a row: it doubles from `first` up to `longest`, less a random part of up to
// a quarter, so that clients which failed together do not return together.
Duration back_off(int failures, Duration first, Duration longest);

}  // namespace regressbot
