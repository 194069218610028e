#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/judge/gate/gate.h"
#include "tests/daemon/judge/judge_fixture.h"

namespace regressbot::testing {

// The error of each test that fails, by its number. "skip" skips it, and "retry: ERROR" passes it on a retry.
using Troubles = std::map<int, std::string>;

inline const std::string time_out = "TimeoutError: no answer on port 5021";

// The target "app", with the tests t0, t1 and so on.
Run app_run(const Troubles& troubles = {}, int size = 20);

// A gate for the source "ci", whose own branch is main.
struct GateFixture : JudgeFixture {
  GateFixture() : JudgeFixture(main_only) {}

  // A run of main for each letter, in which that test passes (P) or fails (F). Run N is of `commit_of(N)`.
  void main_runs(const std::string& letters, int test = 7, const std::string& error = time_out);

  // Each is the next run, an hour after the last. A `commit` of 0 is a new one.
  GateVerdict on_main(Run run, const GateOptions& options = {});
  GateVerdict on_pull(int pull, Run run, int commit = 0, const GateOptions& options = {});

  // "t3", "t7 by alice"
  std::vector<std::string> quarantined();
  void quarantine(const std::string& glob, const std::string& length = "");
  size_t release(const std::string& glob);

  static std::string commit_of(int number);

  static constexpr const char* main_only = "type = 'push'\nbranch = 'main'\n";
  int runs = 0;
};

// "green", or each item: "blocks t3, flaky t7, noted slower t2". What is about the whole run is called "run".
std::string outline(const GateVerdict& verdict);

}  // namespace regressbot::testing
