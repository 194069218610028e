#pragma once

#include "rules/rule_context.h"

namespace regressbot::rules {

// Whether the latest times are back near those from before a slow-down. Like a rise, that takes evidence, and must show
// both with the machine taken out and on the clock.
bool has_recovered(const RuleContext& context, const Finding& finding, const config::RuleSettings::Slower& settings);

}  // namespace regressbot::rules
