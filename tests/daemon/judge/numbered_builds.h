#pragma once

#include <string>

#include <fmt/core.h>

#include "tests/daemon/judge/judge_fixture.h"

namespace regressbot::testing {

inline Run build(int number, char dns, const std::string& variant = "") {
  Run run = net_run(dns, std::to_string(number));
  run.variant = variant;
  return run;
}

inline Run twenty_tests(int number, Status status, const std::string& variant) {
  Run run{.id = std::to_string(number), .variant = variant, .report = {.targets = {{.name = "app"}}}};
  for (int test = 0; test < 20; ++test) {
    run.report.targets[0].cases.push_back({.name = fmt::format("t{}", test), .status = status});
  }
  return run;
}

inline void take_builds(JudgeFixture& fixture, int first, int last, char dns, const std::string& variant = "") {
  for (int number = first; number <= last; ++number) {
    fixture.take(build(number, dns, variant));
  }
}

}  // namespace regressbot::testing
