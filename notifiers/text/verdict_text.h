#pragma once

#include <span>
#include <string>

#include "config/table.h"
#include "core/model/branch_run.h"

// The gate's verdict in Markdown, for a job's summary and for a pull request.
namespace regressbot::notifiers {

std::string verdict_as_markdown(const std::string& source, const GateVerdict& verdict);

// "Blocked: 2 blocking, 1 excused", in plain text.
std::string summarize_check(const PullRequestCheck& check);

// What starts the comment of the notifier with these settings. Two notifiers on one repository keep one each.
std::string pull_request_marker(const config::Table& notifier);

// A change that was always green gets none.
bool deserves_a_comment(std::span<const PullRequestCheck> checks);

// It fits GitHub's limit, however much went wrong.
std::string pull_request_comment(const std::string& marker, std::span<const PullRequestCheck> checks);

}  // namespace regressbot::notifiers
