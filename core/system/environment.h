#pragma once

#include <string>

namespace regressbot {

// "" if it is not set.
std::string environment_variable(const char* name);

// Who runs this process: the login name, or under sudo that of whoever called it.
std::string user_name();

}  // namespace regressbot
