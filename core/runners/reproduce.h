#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/model/alert.h"

namespace regressbot {

// The shell command that runs the finding's test or target from the root of the repository: `custom` with its
// placeholders filled in or, if that is empty, the runner's own. "" if there is none.
std::string reproduce_command(const Finding& finding, std::string_view custom = {});

// Why `custom` cannot be used, if it cannot.
std::optional<std::string> fault_in_reproduce(std::string_view custom);

// One word for a POSIX shell, in quotes if it needs them.
std::string shell_word(std::string_view text);

}  // namespace regressbot
