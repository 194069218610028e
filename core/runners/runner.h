#pragma once

#include <cstdint>
#include <string_view>

namespace regressbot {

// The program that ran a test, where it is one for which a command can be written.
enum class Runner : uint8_t { unknown, bazel, cargo, ctest, go, googletest, gradle, jest, maven, pytest, vitest };

// The names are stored. `unknown` is "", and so is any name that this release does not know.
std::string_view to_string(Runner runner);
Runner parse_runner(std::string_view name);

}  // namespace regressbot
