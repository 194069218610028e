#pragma once

#include <string>
#include <vector>

namespace regressbot::cli {

struct TestCommandEnd {
  int status = 0;                    // 128 + N for signal N
  std::vector<std::string> reports;  // the inputs, with any glob among them expanded
  std::string fault;                 // why there is no new report to read; empty if there is
};

// Runs the command with our input and error streams, and sees whether it wrote `inputs`. Its output goes to ours, or to
// the error stream if ours is for a program. A signal that asks us to stop is passed on, and ends us when it has ended.
TestCommandEnd run_test_command(const std::vector<std::string>& command, const std::vector<std::string>& inputs,
                                bool keeps_output_clear);

// A shell leaves a glob as it is when it is quoted, or fits no file yet.
std::vector<std::string> expand_globs(const std::vector<std::string>& inputs);

}  // namespace regressbot::cli
