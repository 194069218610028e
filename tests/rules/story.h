#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/model/alert.h"
#include "core/model/report.h"
#include "tests/support/printing.h"

namespace regressbot::testing {

using Lines = std::vector<std::string>;

// A source's history, told test by test and judged from run 0. Tests are named "target/test", or just "test".
class Story {
 public:
  // `toml` continues the [[source]] table.
  explicit Story(const std::string& toml = "");

  // A letter a run: P passed, F failed, S skipped, R passed on a retry, ? unknown, - absent; p and f are cached.
  Story& test(const std::string& name, const std::string& letters, const std::string& error = "");

  // A test that passes in each of `runs` runs, taking `seconds(run)`; it is absent where that is negative.
  Story& timed(const std::string& name, int runs, const std::function<double(int)>& seconds);

  // `count` more tests, "steady0" and so on, that always pass at once.
  Story& steady(int count, int runs, const std::string& target = "app");

  Run& run(int number);
  Target& target(int number, const std::string& name, const std::string& variant = "");

  std::vector<Alert> alerts(const config::Rulebook* rulebook = nullptr) const;

  // A line a finding: "failure dns 4 raised 5", then how and when it ended, as in " recovered 8".
  Lines findings() const;

  const config::Config& config() const { return config_; }

  // A factor near 1, the same on every run of the test program.
  double jitter(double spread);
  bool chance(double probability);

 private:
  Case& add(int number, const std::string& name);

  config::Config config_;
  std::vector<Run> runs_;
  std::mt19937 random_{7};
};

// `count` copies of `letters`.
std::string times(int count, const std::string& letters);

Lines titles_of(const std::vector<Alert>& alerts);

}  // namespace regressbot::testing
