#pragma once

#include <string>
#include <vector>

#include "notifiers/github/api.h"
#include "notifiers/notifier.h"

namespace regressbot::notifiers {

struct FilingRules {
  std::vector<std::string> labels;
  std::vector<std::string> assignees;
  size_t max_issues = 5;  // new ones for a bulletin, not counting the one that sums up the rest
};

// Files, edits, closes and reopens issues as the bulletin asks. It can be repeated after a failure at any step.
void keep_issues(const GithubApi& api, const FilingRules& rules, const Bulletin& bulletin, SendContext& context);

}  // namespace regressbot::notifiers
