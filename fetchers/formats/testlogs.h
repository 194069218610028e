#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fetchers/formats/collection.h"

namespace regressbot::formats {

struct BazelContext {
  std::string_view root;                               // the name of the folder or archive
  const std::set<std::string>& folders_with_test_log;  // each ends in "/", or is ""
  std::function<std::optional<Report>(const std::string& uri)> read_elsewhere;
};

// Turns what Bazel wrote into targets named by their labels. A build event file takes the test.xml files that it
// names, and the rest of the testlogs is then stale. Without one, each target keeps its newest set of files.
void join_bazel_files(std::vector<FoundReport>& files, const BazelContext& env);

// The part of a path or URI below "testlogs/" or "bazel-testlogs/"; nothing if it has no such folder.
std::optional<std::string> path_in_testlogs(std::string_view path);

}  // namespace regressbot::formats
