#pragma once

#include <span>
#include <vector>

#include "rules/observe/observation.h"
#include "rules/observe/run_index.h"

// When a module cannot load or a hook throws, most runners make up a failed case and leave the tests out. That case is
// judged as a test which passes whenever it is not listed, and the tests that it kept from running are not missing.
namespace regressbot::rules {

// Marks the run's made-up cases, by their names or by the tests that left as they came. Takes out of `absent` those
// that turn out to have been made up.
void mark_set_ups(Memory& memory, const ObservedRun& observed, std::vector<TestId>& absent);

// The made-up cases that this run shows to be well, in order of id.
std::vector<TestId> find_passed_set_ups(const Memory& memory, const ObservedRun& observed, const RunIndex& index);

}  // namespace regressbot::rules
