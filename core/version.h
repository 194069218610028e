#pragma once

#include <string_view>

namespace regressbot {

std::string_view version();

}  // namespace regressbot
