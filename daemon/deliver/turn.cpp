#include "daemon/deliver/turn.h"

#include <algorithm>

#include "core/crypto.h"
#include "notifiers/text/describe.h"

namespace regressbot::daemon {
namespace {

store::Outline outline_of(const Alert& alert) {
  store::Outline outline;
  for (const Finding& finding : alert.findings) {
    if (!finding.is_open()) {
      continue;
    }
    const Evidence& evidence = finding.evidence;
    ++outline.findings;
    outline.newest_finding = std::max(outline.newest_finding, finding.id);
    if (!evidence.note.empty()) {
      ++outline.notes;
      outline.notes_digest ^= static_cast<int64_t>(stable_hash(evidence.note, finding.id));
    }
    if (evidence.after_seconds) {
      outline.times_digest ^= static_cast<int64_t>(stable_hash(format_seconds(*evidence.after_seconds), finding.id));
    }
  }
  return outline;
}

std::optional<notifiers::Turn> turn_since(const store::Outline& before, const store::Outline& now,
                                          const std::set<Change>& changes) {
  const bool stepped = changes.contains(Change::grew) && now.times_digest != before.times_digest;
  const bool gained =
      (changes.contains(Change::grew) || changes.contains(Change::opened)) && now.findings > before.findings;
  if (now.newest_finding > before.newest_finding || gained || stepped) {
    return notifiers::Turn::grew;
  }
  if (now.notes_digest != before.notes_digest) {
    return now.notes >= before.notes ? notifiers::Turn::noted : notifiers::Turn::eased;
  }
  return now.findings == before.findings ? std::nullopt : std::optional(notifiers::Turn::eased);
}

std::optional<notifiers::Turn> turn_of(const FilteredAlert& filtered, const Occasion& occasion, bool tells_renames) {
  const std::optional<store::Told>& told = occasion.told;
  const std::set<Change>& changes = occasion.changes;
  const Alert& alert = filtered.news.alert;
  const bool is_known_open = told && told->is_open;
  if (!alert.is_open() && is_known_open) {
    return notifiers::Turn::resolved;
  }
  if (filtered.is_muted) {
    return std::nullopt;
  }
  if (alert.is_open()) {
    return is_known_open ? turn_since(told->outline, outline_of(alert), changes) : notifiers::Turn::opened;
  }
  // It ended before it was announced. That is news only if it was about to be, and no person or other alert ended it.
  const Resolution end = notifiers::resolution_of(alert);
  const bool ended_by_itself =
      end == Resolution::recovered || end == Resolution::removed || (end == Resolution::renamed && tells_renames);
  return !told && changes.contains(Change::opened) && ended_by_itself ? std::optional(notifiers::Turn::came_and_went)
                                                                      : std::nullopt;
}

// Whether a finding that the destination has not heard of began after the alert did, in a run that no finding that it
// has heard of began in. A second step is such a finding.
bool has_another_event(const Alert& alert, int64_t newest_told) {
  std::set<RunKey> told_starts;
  for (const Finding& finding : alert.findings) {
    if (finding.id <= newest_told) {
      told_starts.insert(finding.first_run->key);
    }
  }
  const RunInfo& start = *std::ranges::min_element(alert.findings, {}, &Finding::id)->first_run;
  return std::ranges::any_of(alert.findings, [&](const Finding& finding) {
    return finding.is_open() && comes_before(start, *finding.first_run) &&
           !told_starts.contains(finding.first_run->key);
  });
}

// The tests that one event slowed, skipped or removed become certain one by one, over as many as twenty runs.
// A message each time their number doubles gives the scale of it in a few.
bool has_only_gained_stragglers(const notifiers::News& news, const Occasion& occasion) {
  const Alert& alert = news.alert;
  if (alert.kind != Kind::slower && alert.kind != Kind::skipped && alert.kind != Kind::missing) {
    return false;
  }
  const store::Outline& before = occasion.told->outline;
  const store::Outline now = outline_of(alert);
  if (now.newest_finding <= before.newest_finding) {
    // No finding is new: a known one took a step, or one is told that a mute or a route had kept back.
    return news.is_old_news && now.findings > before.findings;
  }
  return news.is_old_news || (now.findings < 2 * occasion.findings_announced && now.notes <= before.notes &&
                              !occasion.is_unmuted && !has_another_event(alert, before.newest_finding));
}

}  // namespace

std::optional<notifiers::News> news_of(FilteredAlert filtered, const Occasion& occasion,
                                       const notifiers::Audience& audience) {
  const std::optional<notifiers::Turn> turn = turn_of(filtered, occasion, audience.renames);
  if (!turn) {
    return std::nullopt;
  }
  notifiers::News& news = filtered.news;
  news.turn = *turn;
  if (news.turn == notifiers::Turn::grew) {
    news.is_quiet = has_only_gained_stragglers(news, occasion);
    news.is_old_news = news.is_old_news && news.is_quiet;
  } else {
    news.is_quiet = news.is_old_news && news.turn != notifiers::Turn::opened;
  }
  return std::move(news);
}

store::Told told_after(const std::optional<store::Told>& before, const Alert& alert, TimePoint now) {
  store::Told told = before.value_or(store::Told{.first_at = now, .reminded_at = now});
  const int64_t newest_before = told.outline.newest_finding;
  told.is_open = alert.is_open();
  told.outline = outline_of(alert);
  told.outline.newest_finding = std::max(told.outline.newest_finding, newest_before);
  return told;
}

}  // namespace regressbot::daemon
