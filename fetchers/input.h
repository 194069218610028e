#pragma once

#include <filesystem>

#include "core/model/report.h"
#include "fetchers/formats/read.h"

namespace regressbot::fetchers {

// Reads a file, an archive, a folder with all below it, or standard input for "-". Files are streamed. A folder that
// Bazel wrote (bazel-testlogs) and a build event file are read together with the test.xml files that belong to them.
// Throws InputError, naming the path, place and cause. `options.name` may be left empty.
Report read_path(const std::filesystem::path& path, formats::ReadOptions options);

}  // namespace regressbot::fetchers
