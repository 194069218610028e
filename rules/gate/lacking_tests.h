#pragma once

#include "rules/gate/gated_run.h"

namespace regressbot::rules {

struct LackingTests {
  size_t usual = 0;
  size_t lacking = 0;
  Subject example;  // one that is lacking
};

// How many of the tests that the stream usually has got no result. Those that the change's base lacks are not usual.
LackingTests count_lacking_tests(const GatedStream& stream, const GatedRun& gated);

}  // namespace regressbot::rules
