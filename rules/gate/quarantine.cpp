#include "rules/gate/quarantine.h"

#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/numbers/gate.h"

namespace regressbot::rules {

Quarantine::Quarantine(std::string source, std::vector<QuarantineEntry> entries, TimePoint now)
    : source_(std::move(source)), entries_(std::move(entries)), now_(now) {
  for (size_t place = 0; place < entries_.size(); ++place) {
    index(place);
  }
}

void Quarantine::index(size_t place) {
  if (entries_[place].is_automatic()) {
    automatic_[entries_[place].subject] = place;
  } else {
    by_people_.push_back(place);
  }
}

const QuarantineEntry* Quarantine::added_for(const Subject& test) const {
  for (const size_t place : std::views::reverse(by_people_)) {
    if (entries_[place].is_in_force(now_) && entries_[place].covers(test)) {
      return &entries_[place];
    }
  }
  return nullptr;
}

const QuarantineEntry* Quarantine::last_automatic(const Subject& test) const {
  const auto found = automatic_.find(test);
  return found == automatic_.end() ? nullptr : &entries_[found->second];
}

const QuarantineEntry* Quarantine::as_flaky(const Subject& test) const {
  const QuarantineEntry* entry = last_automatic(test);
  return entry != nullptr && entry->is_in_force(now_) ? entry : nullptr;
}

const QuarantineEntry* Quarantine::latest_for(const Subject& test) const {
  const auto end_of = [&](const QuarantineEntry& entry) { return entry.ended_by(now_).value_or(TimePoint::max()); };
  const QuarantineEntry* latest = last_automatic(test);
  for (const size_t place : by_people_) {
    if (entries_[place].covers(test) && (latest == nullptr || end_of(entries_[place]) >= end_of(*latest))) {
      latest = &entries_[place];
    }
  }
  return latest;
}

std::vector<const QuarantineEntry*> Quarantine::flaky_tests() const {
  std::vector<const QuarantineEntry*> flaky;
  for (const auto& [subject, place] : automatic_) {
    if (entries_[place].is_in_force(now_)) {
      flaky.push_back(&entries_[place]);
    }
  }
  return flaky;
}

QuarantineEntry& Quarantine::add(QuarantineEntry entry) {
  entry.source = source_;
  entries_.push_back(std::move(entry));
  index(entries_.size() - 1);
  return change(entries_.back());
}

QuarantineEntry& Quarantine::change(const QuarantineEntry& entry) {
  changed_.insert(place_of(entry));
  return entries_.at(place_of(entry));
}

void Quarantine::rename(const QuarantineEntry& entry, const Subject& subject) {
  automatic_.erase(entry.subject);
  change(entry).subject = subject;
  index(place_of(entry));
}

void Quarantine::end(const QuarantineEntry& entry, std::string_view by, std::string reason, TimePoint time) {
  QuarantineEntry& ended = change(entry);
  ended.left_at = time;
  ended.left_by = by;
  ended.left_reason = std::move(reason);
}

void Quarantine::count_clean_run(const QuarantineEntry& entry, TimePoint time) {
  if (++change(entry).clean_runs >= entry.clean_runs_needed) {
    end(entry, by_the_bot, fmt::format("it passed {} in a row", count_of(entry.clean_runs, "run")), time);
  }
}

std::vector<QuarantineEntry*> Quarantine::take_changes() {
  std::vector<QuarantineEntry*> changed;
  for (const size_t place : std::exchange(changed_, {})) {
    changed.push_back(&entries_[place]);
  }
  return changed;
}

void add_known_error(QuarantineEntry& entry, std::string signature) {
  if (entry.errors.size() < most_known_errors) {
    entry.errors.insert(std::move(signature));
  }
}

}  // namespace regressbot::rules
