#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "store/database.h"

namespace regressbot::cli {

// A warning for each [[override]] that fits no source, or nothing that its sources have stored, in the file's order.
// One whose sources have stored nothing yet gets none.
std::vector<std::string> describe_unmatched_overrides(const config::Config& config, store::Database& database);

}  // namespace regressbot::cli
