#pragma once

#include "rules/gate/quarantine.h"
#include "rules/rule_context.h"

namespace regressbot::rules {

// Moves tests in and out of quarantine by the latest run of one stream of the source's own branch. Call it after the
// rules have been applied. `time` is when that is to count as having happened.
void update_quarantine(Quarantine& quarantine, const RuleContext& context, TimePoint time);

}  // namespace regressbot::rules
