#include "daemon/housekeeper.h"

#include <algorithm>

namespace regressbot::daemon {
namespace {

constexpr Duration usual_sweep_interval = std::chrono::seconds(2);
constexpr Duration time_between_sweeps = std::chrono::milliseconds(60);
constexpr Duration retention_interval = std::chrono::hours(1);

Duration sweep_interval_of(const config::Source& source, const config::Config& config) {
  const Duration usual = std::max(usual_sweep_interval, time_between_sweeps * std::ssize(config.sources));
  const std::optional<Duration> stale_after = config.rules.settings_for(source.name, {}).stale.after;
  const Duration shortest_wait = std::min(source.settle, stale_after.value_or(source.settle));
  return std::clamp(shortest_wait / 4, Housekeeper::tick, usual);
}

}  // namespace

Housekeeper::Housekeeper(const config::Config& config, const Clock& clock, Tasks tasks)
    : clock_(clock), tasks_(std::move(tasks)) {
  Duration delay{};
  for (const config::Source& source : config.sources) {
    const Duration interval = sweep_interval_of(source, config);
    schedules_.push_back({.source = &source,
                          .sweep_interval = interval,
                          .next_sweep = clock.uptime() + delay % interval,
                          .next_retention = clock.uptime() + delay});
    delay += time_between_sweeps;
  }
}

void Housekeeper::do_what_is_due(const std::stop_token& stop) {
  const Duration now = clock_.uptime();
  for (Schedule& schedule : schedules_) {
    if (schedule.next_sweep <= now && !stop.stop_requested()) {
      schedule.next_sweep = now + schedule.sweep_interval;
      if (!tasks_.sweep(*schedule.source)) {
        schedule.next_sweep = now;
      }
    }
    if (schedule.next_retention <= now && !stop.stop_requested()) {
      schedule.next_retention = now + retention_interval;
      tasks_.apply_retention(*schedule.source);
    }
  }
}

}  // namespace regressbot::daemon
