#pragma once

#include "rules/gate/gated_run.h"
#include "rules/indexing.h"

namespace regressbot::rules {

// Whether the run may be green. A failure is excused only for a reason that can be shown, and what is not known blocks.
GateVerdict judge_at_gate(const GatedRun& gated);

// The same where the history is out of reach, so that every failure blocks. `why` says so, in a sentence.
GateVerdict judge_without_history(const IndexedRun& run, const Catalog& catalog, const GateOptions& options,
                                  const std::string& why);

}  // namespace regressbot::rules
