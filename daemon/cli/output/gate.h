#pragma once

#include <string>

#include "core/model/gate_verdict.h"

namespace regressbot::cli {

// For a person, and last a line that sums it up.
void print_gate_verdict(const std::string& source, const GateVerdict& verdict);

}  // namespace regressbot::cli
