#pragma once

#include <functional>
#include <stop_token>
#include <vector>

#include "config/config.h"
#include "core/clock.h"

namespace regressbot::daemon {

// Says when each source's upkeep is due: a sweep every few seconds, and retention every hour. With many sources the
// sweeps come less often and are spread out, so that an idle daemon stays idle; a source with a short `settle` or
// `stale.after` is still looked at often enough to keep it.
class Housekeeper {
 public:
  struct Tasks {
    std::function<bool(const config::Source&)> sweep;  // false: not yet, ask again soon
    std::function<void(const config::Source&)> apply_retention;
  };

  // How often `do_what_is_due` should be called.
  static constexpr Duration tick = std::chrono::milliseconds(250);

  Housekeeper(const config::Config& config, const Clock& clock, Tasks tasks);

  // A task that throws is not due again until its next regular time, so it cannot starve the others.
  void do_what_is_due(const std::stop_token& stop = {});

 private:
  struct Schedule {
    const config::Source* source;
    Duration sweep_interval;
    Duration next_sweep;
    Duration next_retention;
  };

  const Clock& clock_;
  Tasks tasks_;
  std::vector<Schedule> schedules_;
};

}  // namespace regressbot::daemon
