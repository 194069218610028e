#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <thread>

#include "config/config.h"
#include "core/clock.h"
#include "core/http.h"

namespace regressbot::daemon {

// Looks up owners and suspects, each source on a thread of its own, so that a hung repository holds up neither another
// source nor, for long, its own alerts. Thread-safe. Destroying it stops the look-ups.
class LeadFinder {
 public:
  LeadFinder(const config::Config& config, Http& http, const Clock& clock)
      : config_(config), http_(http), clock_(clock) {}
  ~LeadFinder();

  // Starts a look-up of each source and waits for it, but only until it, or an earlier one that is still going on, is
  // a few seconds old.
  void catch_up(const std::set<std::string>& sources, const std::stop_token& stop);

  // Starts one for each source that has had none, or whose last failed and is due to be tried again.
  void start_what_is_due();

  // Waits, for at most that long, until none is going on.
  void finish(Duration wait, const std::stop_token& stop);

 private:
  struct Progress {
    bool is_wanted = false;
    bool is_running = false;
    bool is_done = false;  // the last one worked
    std::chrono::steady_clock::time_point started_at;
    Duration retry_at{};  // by the clock's uptime
    int failures = 0;
    std::jthread thread;
  };

  void start(const config::Source& source);
  void work(const config::Source& source, Progress& progress, const std::stop_token& stop);

  const config::Config& config_;
  Http& http_;
  const Clock& clock_;
  std::mutex mutex_;
  std::condition_variable_any ended_;
  std::map<std::string, Progress> progress_;
};

}  // namespace regressbot::daemon
