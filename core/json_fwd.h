#pragma once

#include <nlohmann/json_fwd.hpp>

namespace regressbot {

using Json = nlohmann::json;

}  // namespace regressbot
