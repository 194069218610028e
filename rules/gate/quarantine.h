#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/model/quarantine.h"

namespace regressbot::rules {

// One source's quarantine at one moment, with the stays that have ended lately. It notes what must be saved.
class Quarantine {
 public:
  // `entries` are oldest first.
  Quarantine(std::string source, std::vector<QuarantineEntry> entries, TimePoint now);

  std::span<const QuarantineEntry> entries() const { return entries_; }
  TimePoint now() const { return now_; }

  // Each gives an entry that is in force, or null. It is valid until the next `add`.
  const QuarantineEntry* added_for(const Subject& test) const;  // by a person
  const QuarantineEntry* as_flaky(const Subject& test) const;

  // The one in force, a person's first, or else the last to end. Null if there is none.
  const QuarantineEntry* latest_for(const Subject& test) const;

  // The bot's last entry for the test, in force or not. Null if there is none.
  const QuarantineEntry* last_automatic(const Subject& test) const;

  // The bot's entries that are in force.
  std::vector<const QuarantineEntry*> flaky_tests() const;

  QuarantineEntry& add(QuarantineEntry entry);

  // For changing one of `entries`, apart from its subject.
  QuarantineEntry& change(const QuarantineEntry& entry);

  void rename(const QuarantineEntry& entry, const Subject& subject);
  void end(const QuarantineEntry& entry, std::string_view by, std::string reason, TimePoint time);

  // Counts a pass of a flaky test, and lets it out if that is enough.
  void count_clean_run(const QuarantineEntry& entry, TimePoint time);

  // The entries that were added or changed since this was last called.
  std::vector<QuarantineEntry*> take_changes();

 private:
  size_t place_of(const QuarantineEntry& entry) const { return static_cast<size_t>(&entry - entries_.data()); }
  void index(size_t place);

  std::string source_;
  std::vector<QuarantineEntry> entries_;
  TimePoint now_;
  std::map<Subject, size_t> automatic_;  // the place of each test's last
  std::vector<size_t> by_people_;
  std::set<size_t> changed_;
};

// Adds to the errors that a flaky test is known for, unless it has too many.
void add_known_error(QuarantineEntry& entry, std::string signature);

}  // namespace regressbot::rules
