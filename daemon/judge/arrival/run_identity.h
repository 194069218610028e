#pragma once

#include <optional>
#include <string>

#include "daemon/judge/prepared_run.h"
#include "store/database.h"

namespace regressbot::daemon {

// Which of the source's runs a report belongs to.
struct RunIdentity {
  std::string id;
  std::optional<store::StoredRun> known;  // as `whole_source` has it; absent if the run is new
  bool is_repeat = false;                 // this very report has come before
};

// A run without an id gets the next free number. When a build counter has started again, a number that the earlier
// count had too is stored as "15~2". Throws InputError if the same part of the run came before with other results. The
// run's results must have the source's own ids by now.
RunIdentity identify_run(const PreparedRun& run, const std::string& source, store::Database& database);

}  // namespace regressbot::daemon
