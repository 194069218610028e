#include "daemon/deliver/courier.h"

#include <algorithm>
#include <condition_variable>
#include <ostream>
#include <thread>
#include <utility>

#include <fmt/core.h>

#include "daemon/deliver/destination_worker.h"
#include "daemon/deliver/record.h"
#include "notifiers/chat/chat.h"
#include "notifiers/destinations.h"
#include "notifiers/text/compose.h"

namespace regressbot::daemon {
namespace {

constexpr Duration outbox_glance = std::chrono::milliseconds(250);
constexpr Duration between_chores = std::chrono::seconds(2);

// Even `--wait 0s` gives a service this long to answer.
constexpr Duration shortest_request_limit = std::chrono::seconds(5);

// For a trial, which must leave nothing behind.
class NoMemory final : public notifiers::Memory {
 public:
  std::string get(const std::string& /*key*/) const override { return ""; }
  void put(const std::string& /*key*/, const std::string& /*value*/) override {}
};

// Works the lane until it is empty or the next try would be too late. True if it is empty.
bool drain_lane(Lane& lane, Clock& clock, Duration deadline, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    lane.limit_requests_to(
        std::clamp(deadline - clock.uptime(), shortest_request_limit, notifiers::Wire::usual_timeout));
    const Lane::Outcome outcome = lane.step();
    if (outcome == Lane::Outcome::idle) {
      return true;
    }
    if (outcome == Lane::Outcome::must_wait) {
      if (clock.uptime() >= deadline || lane.allowed_at() > deadline) {
        return false;
      }
      clock.sleep_for(std::max(std::min(lane.retry_at(), deadline) - clock.uptime(), Duration{}), stop);
    }
  }
  return false;
}

}  // namespace

struct Courier::State {
  explicit State(Depot shared) : depot(std::move(shared)) {}

  Depot depot;
  std::mutex mutex;
  std::condition_variable_any woken;
  uint64_t wake_count = 0;  // guarded by `mutex`

  // Opens every connection on the calling thread, so that a database that cannot be used is an error there.
  std::list<Lane> open_lanes(const std::stop_token& stop) {
    store::Database database(depot.config.database);
    park_orphans(depot.config, database, depot.clock.now());
    std::list<Lane> lanes;
    for (Destination& destination : depot.destinations) {
      lanes.emplace_back(depot, destination, stop);
    }
    return lanes;
  }

  // True if `wake` was called since `seen` was last brought up to date.
  bool doze(uint64_t& seen, const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    woken.wait_for(lock, stop, outbox_glance, [&] { return wake_count != seen; });
    return std::exchange(seen, wake_count) != wake_count;
  }

  void keep_working(Lane& lane, const std::stop_token& stop) {
    uint64_t wakes_seen = 0;
    while (!stop.stop_requested()) {
      const Lane::Outcome outcome = lane.step();
      if (outcome == Lane::Outcome::moved_on) {
        continue;
      }
      const bool is_idle = outcome == Lane::Outcome::idle;
      const Duration next = is_idle ? depot.clock.uptime() + between_chores : lane.retry_at();
      while (!stop.stop_requested() && depot.clock.uptime() < next) {
        lane.note_turn();
        const bool was_woken = doze(wakes_seen, stop);
        if (is_idle && (lane.database_has_changed() || was_woken)) {
          break;
        }
      }
    }
  }
};

Courier::Courier(config::Config config, Http& http, Clock& clock, std::ostream& console)
    : state_(std::make_unique<State>(Depot{std::move(config), clock, console})) {
  for (const config::Notifier& settings : state_->depot.config.notifiers) {
    state_->depot.destinations.emplace_back(settings, http, clock);
  }
}

Courier::~Courier() = default;

void Courier::run(const std::stop_token& stop) {
  std::list<Lane> lanes = state_->open_lanes(stop);
  std::vector<std::jthread> threads;
  for (Lane& lane : lanes) {
    threads.emplace_back([&] { state_->keep_working(lane, stop); });
  }
}

void Courier::wake() {
  const std::scoped_lock lock(state_->mutex);
  ++state_->wake_count;
  state_->woken.notify_all();
}

bool Courier::deliver_all(Duration wait, const std::stop_token& stop) {
  Clock& clock = state_->depot.clock;
  const Duration deadline = clock.uptime() + wait;
  std::list<Lane> lanes = state_->open_lanes(stop);
  const size_t count = lanes.size();
  // A lane that parks a message leaves notices for the others, which may have finished. Notices cause none.
  for (int round = 0; round < 2; ++round) {
    std::vector<Lane*> stuck(lanes.size());
    {
      std::vector<std::jthread> threads;
      for (Lane& lane : lanes) {
        threads.emplace_back(
            [&, &slot = stuck[threads.size()]] { slot = drain_lane(lane, clock, deadline, stop) ? nullptr : &lane; });
      }
    }
    lanes.remove_if([&](Lane& lane) { return std::ranges::find(stuck, &lane) != stuck.end(); });
  }
  return lanes.size() == count;
}

std::vector<DestinationHealth> Courier::health() const {
  std::vector<DestinationHealth> all;
  std::ranges::transform(state_->depot.destinations, std::back_inserter(all), &Destination::health);
  return all;
}

size_t print_waiting_messages(const config::Config& config, store::Database& database, const Clock& clock,
                              std::ostream& out) {
  size_t printed = 0;
  for (const config::Notifier& settings : config.notifiers) {
    const notifiers::Audience audience = notifiers::read_audience(settings);
    const Desk desk{config, settings.name, audience, database};
    Chores(desk, {.is_taken = [](AlertId) { return false; }}).queue_what_is_due(clock.now());
    while (const std::optional<Draft> draft = draft_next(desk, clock.now())) {
      if (draft->has_something_to_say() && notifiers::deserves_a_message(draft->bulletin)) {
        out << fmt::format("To {} ({}):\n{}\n\n", settings.name, settings.type,
                           notifiers::message_as_text(notifiers::compose(draft->bulletin)));
        ++printed;
      }
      record_sent(desk, *draft, {});
    }
  }
  return printed;
}

std::string try_destination(const config::Notifier& settings, Http& http, Clock& clock, std::ostream& console) {
  const std::unique_ptr<notifiers::Notifier> notifier = notifiers::make_notifier(settings);
  notifiers::Wire wire(http, clock, notifier->pace(), {});
  NoMemory memory;
  notifiers::Errand errand{wire, memory, console};
  return notifier->try_out(errand);
}

std::vector<Delivery> deliveries_of(AlertId alert, const config::Config& config, store::Database& database) {
  std::vector<Delivery> deliveries;
  for (const config::Notifier& settings : config.notifiers) {
    if (const std::optional<Told> told = CourierLog(database, settings.name).told(alert)) {
      deliveries.push_back({settings.name, told->first_at, told->link});
    }
  }
  return deliveries;
}

}  // namespace regressbot::daemon
