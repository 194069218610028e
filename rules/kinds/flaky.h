#pragma once

#include "config/rulebook.h"
#include "rules/observe/memory.h"

namespace regressbot::rules {

// How many runs in a row a flaky test must pass to show that it has stopped. The more rarely it flaked, the more.
int clean_stretch_needed(const TestState& state, const config::RuleSettings& settings);

}  // namespace regressbot::rules
