#pragma once

#include <filesystem>

namespace regressbot::fetchers {

// Whether this is a file or folder that each run writes anew, as Bazel, Maven and Gradle do, and not a pile of runs.
bool is_rewritten_by_each_run(const std::filesystem::path& path);

}  // namespace regressbot::fetchers
