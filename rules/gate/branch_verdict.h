#pragma once

#include <span>
#include <vector>

#include "rules/gate/quarantine.h"
#include "rules/rule_context.h"

namespace regressbot::rules {

// What a run of another branch does to the source's tests. Each list has the costliest first.
struct BranchVerdict {
  std::vector<Alert> alerts;
  std::vector<Alert> set_aside;  // failures that are in quarantine, or of tests that already fail on the source
};

// Applies the rules of those kinds. The last run of each of `streams` is the branch's, and their open alerts are empty.
// `own` are the source's.
BranchVerdict judge_branch(std::span<const RuleContext> streams, const OpenAlerts& own, const Quarantine& quarantine,
                           std::span<const Kind> kinds = all_kinds);

}  // namespace regressbot::rules
