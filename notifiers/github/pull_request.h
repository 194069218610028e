#pragma once

#include <string>

#include "notifiers/bulletin.h"
#include "notifiers/github/api.h"

namespace regressbot::notifiers {

// Brings the pull request's one comment and its commit statuses up to date. The comment is found by `marker`, so
// nothing need be remembered, and a lost reply cannot lead to a second one.
void tell_pull_request(const GithubApi& api, const std::string& marker, const PullRequestNews& news,
                       PacedHttp& paced_http);

}  // namespace regressbot::notifiers
