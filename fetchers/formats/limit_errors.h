#pragma once

#include <string_view>

#include "core/limits.h"

namespace regressbot::formats {

enum class Limit { report_size, unpacked_size, archive_entries, depth, name_size, tests };

// Throws OverLimit, naming the input and the setting.
[[noreturn]] void refuse_over(Limit limit, const Limits& limits, std::string_view input);

}  // namespace regressbot::formats
