#pragma once

#include <span>
#include <string>

#include "core/model/alert.h"

namespace regressbot::notifiers {

// Alerts in the words of a chat message, in the order given, for commands to print. Empty if there are none.
// It mentions nobody when it is posted.
std::string alerts_as_markdown(std::span<const Alert> alerts);

}  // namespace regressbot::notifiers
