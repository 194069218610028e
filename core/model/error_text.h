#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace regressbot {

// The line that stands between a failure's own words and the end of what its test printed.
inline constexpr std::string_view captured_output_heading = "--- captured output ---";

std::string_view without_captured_output(std::string_view error);

// An error cut to that size. It keeps the start, the line that names the cause and, where there is room for more than
// a few lines, the end, which often holds a seed. A line "…" stands for each part that is left out.
std::string cut_error(std::string_view error, size_t most_bytes, size_t most_lines = SIZE_MAX);

}  // namespace regressbot
