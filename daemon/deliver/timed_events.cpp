#include "daemon/deliver/timed_events.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "daemon/deliver/history.h"
#include "daemon/deliver/inheritance.h"
#include "store/alerts.h"
#include "store/mutes.h"
#include "store/quarantine.h"
#include "store/runs.h"

namespace regressbot::daemon {
namespace {

// How often issues may be edited only to show newer results. Most of a tracker's rate limit is left for alerts.
constexpr int64_t history_edits_per_hour = 30;

// Names the tally that holds a digest of what the alert's issue last said about quarantine.
std::string quarantine_tally(AlertId alert) { return fmt::format("quarantine {}", static_cast<int64_t>(alert)); }

}  // namespace

void TimedEvents::queue_what_is_due(TimePoint now) {
  release_held(now);
  follow_up(now);
  if (context_.audience.remind) {
    remind(*context_.audience.remind, now);
  }
  if (context_.audience.digest_at) {
    digest(*context_.audience.digest_at, now);
  }
  if (needs_.refresh_interval) {
    refresh(*needs_.refresh_interval, now);
  }
  for (const config::Source& source : context_.config.sources) {
    if (context_.outlives_the_database) {
      follow_inherited(source.name, now);
    }
  }
  if (needs_.latest_history) {
    follow_quarantine(now);
    follow_history(now);
  }
}

void TimedEvents::queue(EventType type, std::vector<AlertChange> changes, TimePoint now) {
  store::Outbox(context_.database)
      .add({.destination = context_.destination, .type = type, .changes = std::move(changes), .created_at = now});
}

void TimedEvents::follow_up_at(TimePoint time) { context_.log().set_moment("follow-up", time); }

// A bulletin needs an alert, so the newest open one is refreshed.
void TimedEvents::follow_up(TimePoint now) {
  const TimePoint due = context_.log().moment("follow-up").value_or(TimePoint{});
  if (due == TimePoint{} || due > now) {
    return;
  }
  store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
  follow_up_at({});
  if (const std::map<AlertId, store::Told> open = context_.log().told_open(); !open.empty()) {
    queue(EventType::refresh, {{open.rbegin()->first, Change::updated}}, now);
  }
  transaction.commit();
}

// Queues held news whose time has come, or all of it if the mutes have changed. Drafting holds again what is muted.
void TimedEvents::release_held(TimePoint now) {
  std::string mutes;
  for (const Mute& mute : store::Mutes(context_.database).in_force(now)) {
    mutes += fmt::format("{} {} {}\n", static_cast<int64_t>(mute.alert.value_or(AlertId{})), format_time(mute.until),
                         mute.glob);
  }
  std::vector<AlertChange> changes;
  for (const auto& [id, held] : context_.log().held()) {
    if (mutes != mutes_seen_ || held.until <= now) {
      changes.push_back({id, held.change});
    }
  }
  if (!changes.empty()) {
    queue(EventType::changes, std::move(changes), now);
  }
  mutes_seen_ = std::move(mutes);
}

void TimedEvents::remind(Duration interval, TimePoint now) {
  std::map<AlertId, store::Told> due = context_.log().told_open();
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
  store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
  for (auto& [id, told] : due) {
    told.reminded_at = now;
    context_.log().set_told(id, told);
  }
  if (!untaken.empty()) {
    queue(EventType::reminder, std::move(untaken), now);
  }
  transaction.commit();
}

void TimedEvents::digest(Duration time_of_day, TimePoint now) {
  const TimePoint latest = std::chrono::floor<std::chrono::days>(now - time_of_day) + time_of_day;
  const std::optional<TimePoint> last = context_.log().moment("digest");
  if (last && *last >= latest && *last < now + std::chrono::days(1)) {
    return;
  }
  store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
  context_.log().set_moment("digest", now);
  store::Outbox(context_.database)
      .add({.destination = context_.destination,
            .type = EventType::digest,
            .text = last ? format_time(*last) : "",
            .created_at = now});
  transaction.commit();
}

void TimedEvents::refresh(Duration interval, TimePoint now) {
  const TimePoint last = context_.log().moment("refresh").value_or(TimePoint{});
  std::vector<AlertChange> open;
  bool is_due = false;
  for (const auto& [id, told] : context_.log().told_open()) {
    open.push_back({id, Change::updated});
    is_due = is_due || std::chrono::abs(now - std::max(last, told.first_at)) >= interval;
  }
  if (is_due) {
    store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
    context_.log().set_moment("refresh", now);
    queue(EventType::refresh, std::move(open), now);
    transaction.commit();
  }
}

void TimedEvents::follow_inherited(const std::string& source, TimePoint now) {
  const size_t runs = store::Runs(context_.database, source).count();
  if (runs == runs_seen_[source]) {
    return;
  }
  const std::optional<Alert> inherited = inherited_failures(context_, source, now);
  const int64_t well = inherited ? std::ranges::count_if(inherited->findings, std::not_fn(&Finding::is_open)) : 0;
  if (const std::string tally = "inherited " + source; well > context_.log().tally(tally)) {
    store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
    context_.log().set_tally(tally, well);
    store::Outbox(context_.database)
        .add({.destination = context_.destination, .type = EventType::inherited, .source = source, .created_at = now});
    transaction.commit();
  }
  runs_seen_[source] = runs;
}

// An issue says which of its tests are in quarantine. What people do to that need not come with a run.
void TimedEvents::follow_quarantine(TimePoint now) {
  std::string added;
  for (const config::Source& source : context_.config.sources) {
    added += store::QuarantineEntries(context_.database, source.name).stamp_of_changes_by_people(now);
  }
  if (added == quarantine_seen_) {
    return;
  }
  const AlertFilter filter = context_.filter(now);
  store::DeliveryLog log = context_.log();
  std::map<AlertId, int64_t> changed;
  for (const auto& [id, told] : log.told_open()) {
    uint64_t digest = 0;
    const FilteredAlert filtered = filter.look_at(id).value_or(FilteredAlert());
    for (const notifiers::QuarantineNote& note : filtered.news.quarantined) {
      digest = stable_hash(note.sentence, digest);
    }
    if (static_cast<int64_t>(digest) != log.tally(quarantine_tally(id))) {
      changed[id] = static_cast<int64_t>(digest);
    }
  }
  for (const auto& [id, digest] : changed) {
    store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
    log.set_tally(quarantine_tally(id), digest);
    queue(EventType::refresh, {{id, Change::updated}}, now);
    transaction.commit();
  }
  quarantine_seen_ = std::move(added);
}

// One alert at a time, the furthest behind first, so that news never waits behind many of these.
void TimedEvents::follow_history(TimePoint now) {
  std::map<std::string, int64_t> newest;
  for (const config::Source& source : context_.config.sources) {
    newest[source.name] = newest_run_key(context_.database, source.name);
  }
  store::DeliveryLog log = context_.log();
  const std::optional<TimePoint> hour = log.moment("history hour");
  const bool is_same_hour = hour && std::chrono::abs(now - *hour) < std::chrono::hours(1);
  const int64_t edits = is_same_hour ? log.tally("history edits") : 0;
  if (newest == runs_shown_ || edits >= history_edits_per_hour) {
    return;
  }
  std::multimap<int64_t, Alert, std::greater<>> behind;
  for (const auto& [id, told] : log.told_open()) {
    if (std::optional<Alert> alert = store::Alerts(context_.database).find(id, 1);
        alert && alert->is_open() && newest.contains(alert->source)) {
      const int64_t runs = newest.at(alert->source) - log.tally(history_tally(id));
      behind.emplace(runs, std::move(*alert));
    }
  }
  const AlertFilter filter = context_.filter(now);
  const auto next = std::find_if(behind.begin(), behind.lower_bound(0), [&](const auto& entry) {
    const std::optional<FilteredAlert> filtered = filter.look_at(entry.second.id);
    return filtered && !filtered->is_muted;
  });
  if (next == behind.lower_bound(0)) {
    runs_shown_ = std::move(newest);
    return;
  }
  const Alert& alert = next->second;
  store::Transaction transaction(context_.database, store::Lock::destination(context_.destination));
  log.set_moment("history hour", is_same_hour ? *hour : now);
  log.set_tally("history edits", edits + 1);
  log.set_tally(history_tally(alert.id), newest.at(alert.source));
  queue(EventType::refresh, {{alert.id, Change::updated}}, now);
  transaction.commit();
}

}  // namespace regressbot::daemon
