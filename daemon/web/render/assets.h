#pragma once

#include <map>
#include <string_view>

namespace regressbot::web {

using Assets = std::map<std::string_view, std::string_view>;

// The files of assets/ by name, as the build embedded them.
const Assets& assets();

}  // namespace regressbot::web
