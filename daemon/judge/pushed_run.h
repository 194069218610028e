#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/model/report.h"

namespace regressbot::daemon {

// What `ingest`, `gate` and their routes all do to a run before the judge gets it.

// The run that its sender describes, without its report. `field` gives the text of "run", "time", "commit", "branch",
// "url", "part", "variant", "pr", "base", "head" or "attempt". Throws InputError, naming a field with `prefix` before
// it as the sender wrote it.
Run describe_pushed_run(const std::function<std::string(const std::string&)>& field, bool amends,
                        std::string_view prefix);

// Gives the run its report, and takes from that the id, time and commit that the sender left out.
void attach_report(Run& run, Report report);

}  // namespace regressbot::daemon
