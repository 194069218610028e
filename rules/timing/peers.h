#pragma once

#include <optional>
#include <span>
#include <vector>

#include "rules/timing/series.h"

namespace regressbot::rules {

// A noisy test often shares its noise with a few others: they wait on the same thing, or run in the same minute.
// Judged against those, a step that is lost in the test's own noise stands out.
//
// Gives the series' values, less what the tests that moved with it before `start` did in the same runs. Nothing if no
// tests moved with it closely enough to help.
std::optional<std::vector<double>> adjust_by_peers(const RuleContext& context, TestId id,
                                                   std::span<const Sample> series, size_t start);

}  // namespace regressbot::rules
