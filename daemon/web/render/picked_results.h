#pragma once

#include <span>
#include <vector>

#include "store/results.h"

namespace regressbot::web {

// The results of a few tests in one run, in the order given. It reads each block that holds any of them once and keeps
// none: a grid of scattered tests touches hundreds, which would take tens of megabytes.
std::vector<Result> pick_results(const store::Results& stored, RunKey run, std::span<const TestId> tests);

}  // namespace regressbot::web
