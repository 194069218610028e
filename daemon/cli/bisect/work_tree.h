#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "forge/code/git.h"

namespace regressbot::cli {

// What `bisect` runs, and how it reads the result.
struct TestRecipe {
  std::vector<std::string> command;
  std::string report;  // empty: go by the command's exit status, or by how long it took
  std::string test;    // empty: all of `target`, or of the report
  std::string target;
  bool is_about_time = false;
};

struct Measurement {
  std::optional<double> value;  // 1 for a failure and 0 for a pass, or seconds
  std::string why_not;
  bool was_asked_to_skip = false;
};

// A temporary work tree of a clone, so that the user's own is never touched. What a command builds there is kept from
// one commit to the next.
class WorkTree {
 public:
  // The command runs in the folder that `clone` is in within its own tree.
  WorkTree(const std::filesystem::path& clone, const std::string& commit, std::stop_token stop);
  ~WorkTree();
  WorkTree(const WorkTree&) = delete;
  WorkTree& operator=(const WorkTree&) = delete;

  // Throws UnavailableError if it is stopped.
  Measurement measure(const std::string& commit, const TestRecipe& recipe);

  // The last lines that the latest command printed.
  std::string end_of_output() const;

 private:
  void check_out(const std::string& commit);
  Measurement read_report(const TestRecipe& recipe, int status) const;

  forge::GitClone clone_;  // it ignores a stop, so that it can clean up after one
  std::stop_token stop_;
  std::filesystem::path root_;
  std::filesystem::path tree_;
  std::filesystem::path folder_;
  std::string commit_;
};

}  // namespace regressbot::cli
