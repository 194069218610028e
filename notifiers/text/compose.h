#pragma once

#include "notifiers/bulletin.h"
#include "notifiers/text/message.h"

namespace regressbot::notifiers {

// Whether a chat should be disturbed for it.
bool deserves_a_message(const Bulletin& bulletin);

Message compose(const Bulletin& bulletin);

}  // namespace regressbot::notifiers
