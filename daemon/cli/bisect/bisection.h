#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "daemon/cli/bisect/work_tree.h"
#include "rules/bisect/search.h"

namespace regressbot::cli {

struct BisectRequest {
  std::filesystem::path clone;
  std::string good;
  std::string bad;
  TestRecipe recipe;
  std::optional<double> known_rate;
  size_t most_runs = 0;
};

struct BisectResult {
  std::vector<Commit> commits;  // as `belief` numbers them, so the first is the good one
  std::vector<rules::Trial> trials;
  rules::Belief belief;
  bool was_stopped = false;
  bool always_failed = false;  // which may be the command's own fault
  std::string end_of_output;   // of the last run
};

// Runs the command until the belief is certain, the runs are used up or it is stopped, and logs each run. Until there
// is an answer the runs are kept in the clone's git folder, and the same request goes on from them.
// Throws InputError if the range is wrong, or the command measures nothing even at the bad commit.
BisectResult bisect(const BisectRequest& request, const std::stop_token& stop);

}  // namespace regressbot::cli
