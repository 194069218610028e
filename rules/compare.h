#pragma once

#include <vector>

#include "config/config.h"
#include "core/model/alert.h"
#include "core/model/report.h"

namespace regressbot::rules {

// What got worse from `base` to `head`, costliest first. With one sample a side, a change of status counts at once
// and times are judged by the floors alone. Two reports of one target each are compared even if the names differ,
// as those of nameless pages do, provided that most of their tests are the same.
// Throws InputError if either holds no results.
std::vector<Alert> compare(Report base, Report head, const config::Config& config);

}  // namespace regressbot::rules
