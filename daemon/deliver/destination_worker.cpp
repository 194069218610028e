#include "daemon/deliver/destination_worker.h"

#include <algorithm>
#include <utility>

#include "core/log.h"
#include "core/text.h"
#include "daemon/deliver/history.h"
#include "daemon/deliver/record.h"
#include "notifiers/destinations.h"

namespace regressbot::daemon {
namespace {

constexpr Duration first_delivery_retry = std::chrono::seconds(1);
constexpr Duration longest_delivery_retry = std::chrono::minutes(5);
constexpr Duration longest_asked_wait = std::chrono::days(1);

// The console shows its own work, and a refresh comes every minute.
void log_delivery(const Destination& destination, const notifiers::Bulletin& bulletin) {
  const bool is_routine = destination.type == "console" || bulletin.type == notifiers::Bulletin::Type::refresh;
  logging::write(is_routine ? logging::Level::debug : logging::Level::info,
                 fmt::format("{}: delivered {} ({})", destination.name, to_string(bulletin.type),
                             count_of(bulletin.news.size(), "alert")));
}

// The other bulletins leave what was written of an alert as it is.
bool is_about_the_text(const notifiers::Bulletin& bulletin) {
  using Type = notifiers::Bulletin::Type;
  return bulletin.type == Type::changes || bulletin.type == Type::summary || bulletin.type == Type::refresh;
}

}  // namespace

Destination::Destination(const config::Notifier& settings, Http& http, const Clock& clock)
    : name(settings.name),
      type(settings.type),
      audience(notifiers::read_audience(settings)),
      notifier(notifiers::make_notifier(settings)),
      http_(http),
      clock_(clock),
      health_{.name = name, .last_turn = clock.uptime()} {}

HttpReply Destination::send(const HttpRequest& request) {
  HttpReply reply = http_.send(request);
  note_turn();
  return reply;
}

void Destination::note_turn() {
  const std::scoped_lock lock(mutex_);
  health_.last_turn = clock_.uptime();
}

void Destination::note_delivery() {
  const std::scoped_lock lock(mutex_);
  ++health_.deliveries;
  health_.error.clear();
}

void Destination::note_failure(const std::string& error) {
  const std::scoped_lock lock(mutex_);
  ++health_.failures;
  health_.error = error;
}

DestinationHealth Destination::health() const {
  const std::scoped_lock lock(mutex_);
  return health_;
}

Lane::Lane(Depot& depot, Destination& destination, std::stop_token stop)
    : depot_(depot),
      destination_(destination),
      stop_(std::move(stop)),
      database_(depot.config.database),
      desk_{depot.config, destination.name, destination.audience, database_,
            destination.notifier->outlives_the_database()},
      chores_(desk_, {destination.notifier->refresh_interval(), [this](AlertId alert) { return is_taken(alert); },
                      destination.notifier->shows_history()}),
      wire_(destination, depot.clock, destination.notifier->pace(), stop_) {
  if (const std::optional<TimePoint> allowed = desk_.log().moment("allowed")) {
    allowed_at_ = depot.clock.uptime() + std::min(*allowed - depot.clock.now(), longest_asked_wait);
    retry_at_ = allowed_at_;
  }
}

Lane::Outcome Lane::step() {
  destination_.note_turn();
  try {
    return advance();
  } catch (const UnavailableError& error) {
    put_off(error.what(), error.retry_after());
  } catch (const std::exception& error) {
    put_off(redact(error.what()), std::nullopt);
  }
  return Outcome::must_wait;
}

Lane::Outcome Lane::advance() {
  if (!answered_) {
    std::optional<Draft> draft = draft_next(desk_, depot_.clock.now(), folding_);
    if (!draft) {
      chores_.queue_what_is_due(depot_.clock.now());
      draft = draft_next(desk_, depot_.clock.now());
    }
    if (!draft) {
      return Outcome::idle;
    }
    if (draft->has_something_to_say() && depot_.clock.uptime() < allowed_at_) {
      return Outcome::must_wait;
    }
    send(std::move(*draft));
  }
  if (answered_) {
    record();
  }
  failures_ = 0;
  return Outcome::moved_on;
}

void Lane::send(Draft draft) {
  if (destination_.notifier->shows_history() && is_about_the_text(draft.bulletin)) {
    show_latest_runs(desk_, draft.bulletin.news);
  }
  CourierLog memory = desk_.log();
  const Lens lens = desk_.lens(depot_.clock.now());
  notifiers::Errand errand{wire_, memory, depot_.console, [&](AlertId id) {
                             std::optional<Sighting> sighting = lens.look_at(id);
                             return sighting ? std::optional(std::move(sighting->news)) : std::nullopt;
                           }};
  std::optional<std::string> refusal;
  try {
    if (draft.has_something_to_say()) {
      destination_.notifier->deliver(draft.bulletin, errand);
      destination_.note_delivery();
      log_delivery(destination_, draft.bulletin);
    }
  } catch (const notifiers::RefusedError& error) {
    destination_.note_failure(error.what());
    if (error.blames_content() && draft.events.size() > 1) {
      folding_ = Folding::off;  // one bad event must not take the rest of the backlog with it
      return;
    }
    refusal = error.what();
    logging::error("{} refused a message, which is now parked: {}", destination_.name, *refusal);
  }
  // What is left of a refused backlog may well pass.
  folding_ = Folding::allowed;
  answered_ = Answered{std::move(draft), std::move(errand.receipts), std::move(refusal)};
}

void Lane::record() {
  if (answered_->refusal) {
    record_refused(desk_, answered_->draft, answered_->receipts, *answered_->refusal, depot_.clock.now());
  } else {
    record_sent(desk_, answered_->draft, answered_->receipts);
  }
  answered_.reset();
}

void Lane::put_off(const std::string& error, std::optional<Duration> asked_wait) {
  if (stop_.stop_requested() && !asked_wait) {
    return;
  }
  destination_.note_failure(error);
  const Duration wait =
      std::max(back_off(++failures_, first_delivery_retry, longest_delivery_retry), asked_wait.value_or(Duration{}));
  logging::warning("{}: {}; next try in {}", destination_.name, error, format_duration(wait));
  retry_at_ = depot_.clock.uptime() + wait;
  if (asked_wait) {
    allowed_at_ = depot_.clock.uptime() + *asked_wait;
    try {
      desk_.log().set_moment("allowed", depot_.clock.now() + *asked_wait);
    } catch (const store::StoreError& failure) {
      logging::warning("{}: a restart will not know of that wait: {}", destination_.name, failure.what());
    }
  }
}

bool Lane::database_has_changed() {
  try {
    const int64_t count = database_.change_count();
    return std::exchange(change_count_, count) != count;
  } catch (const store::StoreError&) {
    return true;  // the next step meets the same error, and reports it
  }
}

// A reminder too many is better than none, so a tracker that cannot be asked counts as a no.
bool Lane::is_taken(AlertId alert) {
  return std::ranges::any_of(depot_.destinations, [&](Destination& tracker) {
    CourierLog memory(database_, tracker.name);
    if (memory.moment("allowed").value_or(TimePoint{}) > depot_.clock.now()) {
      return false;
    }
    notifiers::Errand errand{wire_, memory, depot_.console};
    try {
      return tracker.notifier->is_taken(alert, errand);
    } catch (const Error& error) {
      logging::warning("{}: cannot tell whether alert {} is taken: {}", tracker.name, static_cast<int64_t>(alert),
                       error.what());
      return false;
    }
  });
}

}  // namespace regressbot::daemon
