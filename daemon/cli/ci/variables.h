#pragma once

#include <map>
#include <string>

namespace regressbot::cli {

// By the names that `describe_pushed_run` asks for: "run", "commit", "pr" and so on. A value may be empty.
// "leg" numbers a job of a matrix, which is a part of the run unless it is given a variant.
using RunFields = std::map<std::string, std::string>;

// What the variables of GitHub Actions, GitLab, Jenkins, Buildkite or CircleCI say of this job. Empty anywhere else.
// Where they do not give the commit or the base, it asks git in the current folder.
RunFields read_ci_variables();

}  // namespace regressbot::cli
