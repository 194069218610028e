#pragma once

#include <optional>
#include <string>

#include "core/model/report.h"

namespace regressbot::formats {

// If the line is a paginator and nothing more. A row's details can start with the same "1 – 20 of 20".
std::optional<ShownRows> footer_in(const std::string& line);

}  // namespace regressbot::formats
