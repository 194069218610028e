#pragma once

#include <optional>
#include <span>

#include "config/rulebook.h"
#include "core/model/alert.h"

namespace regressbot::rules {

// Whether the mute is in force and names the alert, or fits the finding's test, target or source.
bool mute_covers(const Mute& mute, const Alert& alert, const Finding& finding, TimePoint now);

// What silences a finding for longest: one of `mutes`, or `mute_until` in the finding's `settings`.
// Nothing if it is not muted.
std::optional<Mute> longest_mute(const Alert& alert, const Finding& finding, const config::RuleSettings& settings,
                                 std::span<const Mute> mutes, TimePoint now);

}  // namespace regressbot::rules
