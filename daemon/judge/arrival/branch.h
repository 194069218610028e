#pragma once

#include <string>

#include "config/config.h"
#include "store/database.h"

namespace regressbot::daemon {

// A source's own branch is its `branch`. Without that it is the branch of its runs so far, but a source often gets its
// first runs from the pull request that sets it up: so main, develop or the like displaces a short-lived branch.
enum class BranchRole : uint8_t { own, displaces, other };

// A run that names no branch is the source's own. That of a pull request never is, as a fork's branch may be called
// main.
BranchRole role_of_branch(const config::Source& source, store::Database& database, const std::string& branch,
                          const Proposal& proposal = {});

// Takes the runs of the branch that was displaced out of the history, and ends the alerts that they raised. Call it
// inside a write transaction.
void displace_branch(const config::Config& config, const config::Source& source, store::Database& database,
                     TimePoint now);

}  // namespace regressbot::daemon
