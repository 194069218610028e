#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/json_fwd.h"
#include "core/model/alert.h"

namespace regressbot {

// An object with "variant", "target" and "test".
Json subject_to_json(const Subject& subject);

Json commit_to_json(const Commit& commit);
Commit commit_from_json(const Json& json);
Json culprit_to_json(const Culprit& culprit);

// The list that `alerts --json`, `compare`, `replay` and the API give.
std::string alerts_to_json(std::span<const Alert> alerts);

// One alert of that list.
std::string alert_to_json(const Alert& alert);

std::string evidence_to_json(const Evidence& evidence);
Evidence evidence_from_json(std::string_view text);

}  // namespace regressbot
