#include "core/runners/runner.h"

#include <algorithm>
#include <array>

namespace regressbot {
namespace {

// In the order of Runner.
constexpr std::array<std::string_view, 11> runner_names{"",       "bazel", "cargo", "ctest",  "go",    "googletest",
                                                        "gradle", "jest",  "maven", "pytest", "vitest"};

}  // namespace

std::string_view to_string(Runner runner) { return runner_names.at(static_cast<size_t>(runner)); }

Runner parse_runner(std::string_view name) {
  const auto* const found = std::ranges::find(runner_names, name);
  return found == runner_names.end() ? Runner::unknown : static_cast<Runner>(found - runner_names.begin());
}

}  // namespace regressbot
