#pragma once

#include <optional>
#include <string_view>

namespace regressbot::formats {

// A number as any locale writes it ("1,234.56", "0,288", "1e-3"), or the seconds in "00:02:10.5" or "1m 5s".
std::optional<double> parse_amount(std::string_view text);

}  // namespace regressbot::formats
