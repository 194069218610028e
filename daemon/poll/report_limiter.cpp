#include "daemon/poll/report_limiter.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <pthread.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/clock.h"
#include "core/errors.h"
#include "core/system/spool.h"

namespace regressbot::daemon {
namespace {

constexpr Duration idle_reader_hangs_after = std::chrono::seconds(1);
constexpr Duration hang_check_interval = std::chrono::milliseconds(250);

// glibc keeps freed memory in the arena of the thread that used it, and the next report is read by another thread.
void return_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace

// Left alone, glibc raises this threshold to the largest block freed so far, and each arena then keeps twice that much
// where malloc_trim cannot reach it: 200 MiB in all, with reports of 20 MB.
ReportLimiter::ReportLimiter() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

void ReportLimiter::Permit::acquire(size_t bytes, const std::stop_token& stop) {
  if (is_held_ || bytes <= Spool::bytes_in_memory) {
    return;
  }
  std::unique_lock lock(limiter_.mutex_);
  limiter_.queue_.push_back(this);
  while (!stop.stop_requested() &&
         !limiter_.released_.wait_for(lock, stop, hang_check_interval, [this] { return may_start(); })) {
  }
  if (stop.stop_requested()) {
    limiter_.queue_.remove(this);
    throw_if_stopped(stop);
  }
  is_held_ = true;
  is_reading_ = pthread_getcpuclockid(pthread_self(), &processor_clock_) == 0;
}

void ReportLimiter::Permit::finish_reading() {
  const std::scoped_lock lock(limiter_.mutex_);
  is_reading_ = false;
}

void ReportLimiter::Permit::release() {
  if (!std::exchange(is_held_, false)) {
    return;
  }
  return_freed_memory();
  const std::scoped_lock lock(limiter_.mutex_);
  is_reading_ = false;
  limiter_.queue_.remove(this);
  limiter_.released_.notify_all();
}

bool ReportLimiter::Permit::may_start() {
  const Duration now = SystemClock().uptime();  // real time, as it measures threads
  const auto ahead = std::count_if(limiter_.queue_.begin(), std::ranges::find(limiter_.queue_, this),
                                   [&](Permit* other) { return !other->hangs(now); });
  return std::cmp_less(ahead, most_reports);
}

bool ReportLimiter::Permit::hangs(Duration now) {
  timespec used{};
  if (!is_reading_ || clock_gettime(processor_clock_, &used) != 0) {
    return false;
  }
  if (used.tv_sec != processor_time_.tv_sec || used.tv_nsec != processor_time_.tv_nsec) {
    processor_time_ = used;
    last_busy_ = now;
  }
  return now - last_busy_ >= idle_reader_hangs_after;
}

}  // namespace regressbot::daemon
