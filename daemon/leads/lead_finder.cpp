#include "daemon/leads/lead_finder.h"

#include <algorithm>
#include <utility>

#include "core/log.h"
#include "daemon/leads/code_hosts.h"
#include "daemon/leads/look_up.h"

namespace regressbot::daemon {
namespace {

// How long an alert may wait for its suspects. What comes later is added to its issue.
constexpr Duration longest_wait_for_leads = std::chrono::seconds(4);

constexpr Duration first_look_up_retry = std::chrono::seconds(15);
constexpr Duration longest_look_up_retry = std::chrono::hours(1);

}  // namespace

LeadFinder::~LeadFinder() {
  for (auto& [source, progress] : progress_) {
    progress.thread.request_stop();
  }
}

// The mutex is held.
void LeadFinder::start(const config::Source& source) {
  Progress& progress = progress_[source.name];
  if (clock_.uptime() < progress.retry_at || !has_code_host(config_, source)) {
    return;
  }
  progress.is_wanted = true;
  if (!std::exchange(progress.is_running, true)) {
    progress.started_at = std::chrono::steady_clock::now();
    progress.thread = std::jthread([&](const std::stop_token& stop) { work(source, progress, stop); });
  }
}

void LeadFinder::work(const config::Source& source, Progress& progress, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto awaited_until = progress.started_at + longest_wait_for_leads;
  while (std::exchange(progress.is_wanted, false) && clock_.uptime() >= progress.retry_at && !stop.stop_requested()) {
    lock.unlock();
    std::optional<Duration> asked_wait;
    try {
      store::Database database(config_.database);
      look_up_leads(config_, source, database, *open_code_host(config_, source, database, http_, clock_, stop),
                    clock_.now(), awaited_until);
    } catch (const std::exception& error) {
      const auto* unavailable = dynamic_cast<const UnavailableError*>(&error);
      asked_wait = unavailable != nullptr ? unavailable->retry_after().value_or(Duration{}) : Duration{};
      logging::warning("{}: owners and suspects were not looked up: {}", source.name,
                       stop.stop_requested() ? "it took too long" : error.what());
    }
    lock.lock();
    progress.is_done = !asked_wait;
    progress.failures = asked_wait ? progress.failures + 1 : 0;
    if (asked_wait) {
      progress.retry_at = clock_.uptime() + std::max(*asked_wait, back_off(progress.failures, first_look_up_retry,
                                                                           longest_look_up_retry));
    }
  }
  progress.is_running = false;
  ended_.notify_all();
}

void LeadFinder::catch_up(const std::set<std::string>& sources, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (const config::Source& source : config_.sources) {
    if (sources.contains(source.name)) {
      start(source);
    }
  }
  for (const std::string& source : sources) {
    const Progress& progress = progress_[source];
    ended_.wait_until(lock, stop, progress.started_at + longest_wait_for_leads, [&] { return !progress.is_running; });
  }
}

void LeadFinder::start_what_is_due() {
  const std::scoped_lock lock(mutex_);
  for (const config::Source& source : config_.sources) {
    if (const Progress& progress = progress_[source.name]; !progress.is_done && !progress.is_running) {
      start(source);
    }
  }
}

void LeadFinder::finish(Duration wait, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, stop, wait, [&] {
    return std::ranges::none_of(progress_, [](const auto& entry) { return entry.second.is_running; });
  });
}

}  // namespace regressbot::daemon
