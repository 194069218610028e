#pragma once

#include <span>
#include <string>

#include "core/alert.h"

namespace regressbot::notifiers {

// Alerts in the words of a chat message, in the order given, for commands to print. Both are empty if there are none.
// The text cannot steer a terminal, and the Markdown mentions nobody when it is posted.
std::string alerts_as_text(std::span<const Alert> alerts);
std::string alerts_as_markdown(std::span<const Alert> alerts);

}  // namespace regressbot::notifiers
