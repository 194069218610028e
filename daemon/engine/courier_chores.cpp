#include "daemon/engine/courier_chores.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/engine/courier_inheritance.h"
#include "store/mutes.h"
#include "store/runs.h"

namespace regressbot::engine {

void Chores::queue_what_is_due(TimePoint now) {
  release_held(now);
  if (desk_.audience.remind) {
    remind(*desk_.audience.remind, now);
  }
  if (desk_.audience.digest_at) {
    digest(*desk_.audience.digest_at, now);
  }
  if (needs_.refresh_interval) {
    refresh(*needs_.refresh_interval, now);
  }
  for (const config::Source& source : desk_.config.sources) {
    if (needs_.inherited_failures) {
      follow_inherited(source.name, now);
    }
  }
}

void Chores::queue(store::Event::Type type, std::vector<AlertChange> changes, TimePoint now) {
  store::Outbox(desk_.database)
      .add({.destination = desk_.destination, .type = type, .changes = std::move(changes), .created_at = now});
}

// Whatever may be free is queued again. What is still muted when it is drafted is held anew.
void Chores::release_held(TimePoint now) {
  std::string mutes;
  for (const Mute& mute : store::Mutes(desk_.database).in_force(now)) {
    mutes += fmt::format("{} {} {}\n", static_cast<int64_t>(mute.alert.value_or(AlertId{})), format_time(mute.until),
                         mute.glob);
  }
  std::vector<AlertChange> changes;
  for (const auto& [id, held] : desk_.log().held()) {
    if (mutes != mutes_seen_ || held.until <= now) {
      changes.push_back({id, held.change});
    }
  }
  if (!changes.empty()) {
    queue(store::Event::Type::changes, std::move(changes), now);
  }
  mutes_seen_ = std::move(mutes);
}

void Chores::remind(Duration interval, TimePoint now) {
  std::map<AlertId, Told> due = desk_.log().told_open();
  std::erase_if(due, [&](const auto& entry) { return std::chrono::abs(now - entry.second.reminded_at) < interval; });
  if (due.empty()) {
    return;
  }
  std::vector<AlertChange> untaken;
  for (const auto& [id, told] : due) {
    if (!needs_.is_taken(id)) {
      untaken.push_back({id, Change::updated});
    }
  }
  store::Transaction transaction(desk_.database, store::Transaction::Mode::write);
  for (auto& [id, told] : due) {
    told.reminded_at = now;
    desk_.log().set_told(id, told);
  }
  if (!untaken.empty()) {
    queue(store::Event::Type::reminder, std::move(untaken), now);
  }
  transaction.commit();
}

void Chores::digest(Duration time_of_day, TimePoint now) {
  const TimePoint latest = std::chrono::floor<std::chrono::days>(now - time_of_day) + time_of_day;
  const std::optional<TimePoint> last = desk_.log().moment("digest");
  if (last && *last >= latest && *last < now + std::chrono::days(1)) {
    return;
  }
  store::Transaction transaction(desk_.database, store::Transaction::Mode::write);
  desk_.log().set_moment("digest", now);
  queue(store::Event::Type::digest, {}, now);
  transaction.commit();
}

void Chores::refresh(Duration interval, TimePoint now) {
  const TimePoint last = desk_.log().moment("refresh").value_or(TimePoint{});
  std::vector<AlertChange> open;
  bool is_due = false;
  for (const auto& [id, told] : desk_.log().told_open()) {
    open.push_back({id, Change::updated});
    is_due = is_due || std::chrono::abs(now - std::max(last, told.first_at)) >= interval;
  }
  if (is_due) {
    store::Transaction transaction(desk_.database, store::Transaction::Mode::write);
    desk_.log().set_moment("refresh", now);
    queue(store::Event::Type::refresh, std::move(open), now);
    transaction.commit();
  }
}

void Chores::follow_inherited(const std::string& source, TimePoint now) {
  const size_t runs = store::Runs(desk_.database, source).count();
  if (runs == runs_seen_[source]) {
    return;
  }
  const std::optional<Alert> inherited = inherited_failures(desk_, source, now);
  const int64_t well = inherited ? std::ranges::count_if(inherited->findings, std::not_fn(&Finding::is_open)) : 0;
  if (const std::string tally = "inherited " + source; well > desk_.log().tally(tally)) {
    store::Transaction transaction(desk_.database, store::Transaction::Mode::write);
    desk_.log().set_tally(tally, well);
    store::Outbox(desk_.database)
        .add({.destination = desk_.destination,
              .type = store::Event::Type::inherited,
              .source = source,
              .created_at = now});
    transaction.commit();
  }
  runs_seen_[source] = runs;
}

}  // namespace regressbot::engine
