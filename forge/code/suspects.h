#pragma once

#include <span>
#include <string>
#include <vector>

#include "forge/code/code_host.h"

namespace regressbot::forge {

// What an alert tells of where its cause may lie.
struct Clues {
  std::vector<std::string> test_files;
  std::string errors;
};

// Gives each commit of the log the pull request that its merge or its own message names.
void find_pull_requests(std::span<LoggedCommit> log);

// The log's commits, likeliest first, each with its reason. Merges are left out unless there is nothing else.
std::vector<Commit> rank_suspects(std::span<const LoggedCommit> log, const Clues& clues);

// Gives the commit the links that it lacks, from the web address of its repository. That may be empty.
void add_links(Commit& commit, const std::string& repository);

}  // namespace regressbot::forge
