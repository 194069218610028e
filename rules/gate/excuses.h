#pragma once

#include "rules/gate/gated_run.h"

namespace regressbot::rules {

// Gives a failure its excuse if it has one, and in either case the reason. `failure` has its subject and error.
void weigh_failure(GateItem& failure, TestId id, const GatedStream& stream, const GatedRun& gated);

}  // namespace regressbot::rules
