#include "daemon/deliver/log.h"

#include <algorithm>
#include <sstream>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/text.h"

namespace regressbot::daemon {
namespace {

std::string alert_entry(std::string_view folder, AlertId alert) {
  return fmt::format("{}/{}", folder, static_cast<int64_t>(alert));
}

AlertId alert_of_entry(std::string_view entry) {
  return static_cast<AlertId>(parse_integer(entry.substr(entry.find('/') + 1)).value_or(0));
}

TimePoint take_time(std::istream& words) {
  std::string word;
  words >> word;
  return parse_time(word).value_or(TimePoint{});
}

Told decode_told(const std::string& text, bool is_open) {
  std::istringstream words(text);
  Told told{.is_open = is_open, .first_at = take_time(words), .reminded_at = take_time(words)};
  Outline& outline = told.outline;
  words >> outline.findings >> outline.newest_finding >> outline.notes >> outline.notes_digest >>
      outline.times_digest >> told.link;
  return told;
}

}  // namespace

Outline Outline::of(const Alert& alert) {
  Outline outline;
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

CourierLog::CourierLog(store::Database& database, const std::string& destination)
    : courier_(database, "courier/" + destination), notifier_(database, "notifier/" + destination) {}

std::optional<Told> CourierLog::told(AlertId alert) const {
  for (const bool is_open : {true, false}) {
    if (const std::optional<std::string> text = courier_.get(alert_entry(is_open ? "open" : "ended", alert))) {
      return decode_told(*text, is_open);
    }
  }
  return std::nullopt;
}

std::map<AlertId, Told> CourierLog::told_open() const {
  std::map<AlertId, Told> all;
  for (const auto& [entry, text] : courier_.starting_with("open/")) {
    all[alert_of_entry(entry)] = decode_told(text, true);
  }
  return all;
}

void CourierLog::set_told(AlertId alert, const Told& told) {
  const Outline& outline = told.outline;
  courier_.remove(alert_entry(told.is_open ? "ended" : "open", alert));
  courier_.put(alert_entry(told.is_open ? "open" : "ended", alert),
               fmt::format("{} {} {} {} {} {} {} {}", format_time(told.first_at), format_time(told.reminded_at),
                           outline.findings, outline.newest_finding, outline.notes, outline.notes_digest,
                           outline.times_digest, told.link));
}

std::map<AlertId, Held> CourierLog::held() const {
  std::map<AlertId, Held> all;
  for (const auto& [entry, text] : courier_.starting_with("held/")) {
    const size_t space = text.find(' ');
    all[alert_of_entry(entry)] = {parse_time(text.substr(0, space)).value_or(TimePoint{}),
                                  parse_change(text.substr(space + 1)).value_or(Change::opened)};
  }
  return all;
}

void CourierLog::set_held(AlertId alert, const std::optional<Held>& held) {
  if (held) {
    courier_.put(alert_entry("held", alert), fmt::format("{} {}", format_time(held->until), to_string(held->change)));
  } else {
    courier_.remove(alert_entry("held", alert));
  }
}

std::optional<TimePoint> CourierLog::moment(const std::string& name) const {
  return parse_time(courier_.get("moment/" + name).value_or(""));
}

void CourierLog::set_moment(const std::string& name, TimePoint time) {
  courier_.put("moment/" + name, format_time(time));
}

int64_t CourierLog::tally(const std::string& name) const {
  return parse_integer(courier_.get("tally/" + name).value_or("")).value_or(0);
}

void CourierLog::set_tally(const std::string& name, int64_t count) {
  courier_.put("tally/" + name, std::to_string(count));
}

std::string CourierLog::get(const std::string& key) const { return notifier_.get(key).value_or(""); }
void CourierLog::put(const std::string& key, const std::string& value) { notifier_.put(key, value); }

}  // namespace regressbot::daemon
