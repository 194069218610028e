#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/model/alert.h"
#include "store/database.h"

namespace regressbot::daemon {

// Tells which open alerts people have lived with for so long that the new state is the usual one.
// It goes by each source's runs as they are when it is first asked about that source.
class Norms {
 public:
  explicit Norms(store::Database& database) : database_(database) {}

  // Whether it is of slower, missing or skipped tests, and each open finding began months ago.
  // A failure never becomes the norm, nor does a test over its budget.
  bool has_long_been_the_norm(const Alert& alert) const;

  // Whether it is such a slow-down, and was months old already when it was found among past runs.
  bool is_old_news(const Alert& alert) const;

 private:
  store::Database& database_;
  mutable std::map<std::string, std::optional<TimePoint>> latest_starts_;  // by source
};

}  // namespace regressbot::daemon
