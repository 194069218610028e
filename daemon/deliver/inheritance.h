#pragma once

#include <optional>
#include <string>

#include "daemon/deliver/draft.h"

namespace regressbot::daemon {

// Tests that fail in a source's first run raise no alert, yet a database that was lost may have filed issues for them.
// This gives them as one made-up alert, in which those that pass again are resolved. Nothing if there are none for
// this destination, or if the first run came more than 30 days ago, so that a test which never passes is not followed
// for ever.
std::optional<Alert> inherited_failures(const DeliveryContext& context, const std::string& source_name, TimePoint now);

}  // namespace regressbot::daemon
