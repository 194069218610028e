#pragma once

#include <functional>
#include <span>
#include <vector>

#include "rules/observe/observation.h"

namespace regressbot::rules {

// What, besides their names, shows that two tests are one.
struct RenameClues {
  std::span<const config::Rewrite> rewrites;  // a new one renames the tests that it fits
  std::function<bool(const Rename&)> keeps_its_time;
};

// Pairs tests and targets that left in one run with those that appeared in it, where the pairing is plain: the same
// name in another target or class, or a like name with no rival. In order of the new id; linear in time.
std::vector<Rename> match_renames(const Catalog& catalog, std::span<const TestId> gone, std::span<const TestId> fresh,
                                  const RenameClues& clues);

}  // namespace regressbot::rules
