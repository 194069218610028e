#include "core/system/environment.h"

#include <cstdlib>

#include <pwd.h>
#include <unistd.h>

namespace regressbot {

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string user_name() {
  if (std::string caller = environment_variable("SUDO_USER"); !caller.empty()) {
    return caller;
  }
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : "user " + std::to_string(geteuid());
}

}  // namespace regressbot
