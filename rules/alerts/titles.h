#pragma once

#include <string>

#include "core/model/alert.h"

namespace regressbot::rules {

// One line that says what is wrong. An alert about one test has that test in it.
std::string title_of(const Alert& alert);

}  // namespace regressbot::rules
