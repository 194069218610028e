#pragma once

#include <filesystem>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "core/system/spool.h"
#include "core/time.h"

namespace regressbot {

struct Subprocess {
  std::vector<std::string> arguments;  // the first is the program, looked up in PATH unless it has a slash
  std::filesystem::path folder;
  std::map<std::string, std::string> environment;  // added to ours
  Duration timeout{};
  size_t max_output = 0;
  bool keeps_output = true;
};

struct SubprocessResult {
  int status = 0;
  Spool output;
  std::string last_error_line;
};

// Runs the command without a shell, and leaves none of its children running. Throws UnavailableError if it cannot be
// started, is ended by a signal, runs out of time or is stopped, and OverLimit if it writes too much.
SubprocessResult run_subprocess(const Subprocess& command, const std::stop_token& stop);

}  // namespace regressbot
