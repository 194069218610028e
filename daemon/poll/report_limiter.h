#pragma once

#include <condition_variable>
#include <ctime>
#include <list>
#include <mutex>
#include <stop_token>

#include "core/time.h"

namespace regressbot::daemon {

// Bounds the memory of polling, by letting only a few polls hold a large report at once. The others wait in the order
// in which they asked. Thread-safe.
class ReportLimiter {
 public:
  // Several, so that a source whose run takes a minute to judge holds up no other.
  static constexpr size_t most_reports = 4;

  // Also tells the process's allocator to give large blocks back to the system as they are freed.
  ReportLimiter();

  // One source's right to hold a large report. The thread that acquires it must release it.
  class Permit {
   public:
    explicit Permit(ReportLimiter& limiter) : limiter_(limiter) {}
    ~Permit() { release(); }
    Permit(const Permit&) = delete;
    Permit& operator=(const Permit&) = delete;

    // Waits until a report of this size may be read. A small one needs no permit. Throws UnavailableError at `stop`.
    void acquire(size_t bytes, const std::stop_token& stop);

    // Says that the report has been read. Until then, a thread that uses no processor time for a second is taken to
    // hang on a file, as on a dead network share, and does not count against the limit.
    void finish_reading();

    void release();

   private:
    bool may_start();
    bool hangs(Duration now);

    ReportLimiter& limiter_;
    bool is_held_ = false;

    // Guarded by the limiter's mutex.
    bool is_reading_ = false;
    clockid_t processor_clock_{};
    timespec processor_time_{};
    Duration last_busy_{};
  };

 private:
  std::mutex mutex_;
  std::condition_variable_any released_;
  std::list<Permit*> queue_;  // those that are held, then those that are waited for
};

}  // namespace regressbot::daemon
