#include "core/version.h"

namespace regressbot {

std::string_view version() { return REGRESSBOT_VERSION; }

}  // namespace regressbot
