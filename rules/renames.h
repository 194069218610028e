#pragma once

#include <span>
#include <vector>

#include "rules/observation.h"

namespace regressbot::rules {

// Pairs tests and targets that left in one run with those that appeared in it, where the pairing is plain: the same
// name in another target or class, or a like name with no rival. In order of the new id; linear in time.
std::vector<Rename> match_renames(const Catalog& catalog, std::span<const TestId> gone, std::span<const TestId> fresh);

}  // namespace regressbot::rules
