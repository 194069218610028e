#pragma once

#include <span>

#include "notifiers/github/finder.h"

namespace regressbot::notifiers {

// Makes each issue once, although GitHub may go on making one after its answer was lost or the daemon was stopped.
class IssueCreator {
 public:
  IssueCreator(const GithubApi& api, Ledger& ledger, IssueFinder& finder, SendContext& context)
      : api_(api), ledger_(ledger), finder_(finder), context_(context) {}

  // If the issue of an unanswered create has appeared, binds it to those of `news` that it was made for.
  void claim_late_issue(std::span<const News> news);

  // Makes the issue and binds it to `news`; `record` gives what else to remember of it. Throws UnavailableError, with
  // the time to wait, while an earlier create may still be carried out.
  IssueRecord create(const NewIssue& draft, IssueRecord record, std::span<const News> news);

  // Costs no request unless a create was given up lately, or the issues have been listed anyway.
  void close_duplicates();

 private:
  void wait_out_earlier_create();

  const GithubApi& api_;
  Ledger& ledger_;
  IssueFinder& finder_;
  SendContext& context_;
};

}  // namespace regressbot::notifiers
