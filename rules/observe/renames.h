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

// Whether only the runner's way of naming has changed, so that the rename is not told: a browser's version, a worker's
// number, or which of a suite's classes it is named after. `renames` are all those of the run.
bool is_same_test(const Catalog& catalog, const Rename& rename, std::span<const Rename> renames);

}  // namespace regressbot::rules
