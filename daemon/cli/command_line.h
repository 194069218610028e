#pragma once

#include "daemon/cli/command.h"

namespace regressbot::cli {

// The whole program: reads the command line, runs the command, and reports any error.
Exit run_command_line(int count, const char* const* words);

}  // namespace regressbot::cli
