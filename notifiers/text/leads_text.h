#pragma once

#include <vector>

#include "notifiers/bulletin.h"
#include "notifiers/text/message.h"

namespace regressbot::notifiers {

// "`7a88e602` by `Ann`: `Round the total`", with its links.
Line describe_commit(const Commit& commit);

// A line on whose change it was and one on whose test it is, as far as that is known.
std::vector<Line> describe_leads(const Alert& alert);

// The ranked suspects, each with its reason. It has no items unless there are several.
Section suspects_section(const Alert& alert);

}  // namespace regressbot::notifiers
