#pragma once

#include <string>
#include <vector>

#include "core/model/quarantine.h"
#include "store/database.h"

namespace regressbot::store {

// One source's stays in quarantine. Those that have ended are kept, as alerts are.
class QuarantineEntries {
 public:
  QuarantineEntries(Database& database, std::string source)
      : connection_(database.connection()), source_(std::move(source)) {}

  // All but those that had ended before that time, oldest first.
  std::vector<QuarantineEntry> since(TimePoint time) const;

  // A short text that changes when a person adds or removes a test, or a stay runs out. Empty if none ever has.
  std::string stamp_of_changes_by_people(TimePoint now) const;

  // Adds the entry and gives it an id, or overwrites it.
  void save(QuarantineEntry& entry);

 private:
  Connection& connection_;
  std::string source_;
};

}  // namespace regressbot::store
