#include "fetchers/formats/test_files.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::formats {
namespace {

// The prefix that all paths share would be simpler, but it changes with the files that a shard happens to run.
size_t start_of_project_part(const std::string& path) {
  static const Pattern absolute(R"(^(/|\w:/))");
  // "/usr/src", "/home/ci/src" and "/src" are not a project's "src".
  static const Pattern machine_part(R"(^(?:\w:)?/(?:(?:home|Users)/[^/]+/[^/]+|(?:usr|var|opt|go)/[^/]+|[^/]+))");
  static const std::array usual_folders{Pattern(R"(.*/((?:packages|apps|libs)/.+))"), Pattern(R"(.*/(src/.+))"),
                                        Pattern(R"(.*/((?:tests?|specs?|e2e|__tests__)/.+))")};
  if (!absolute.found_in(path)) {
    return 0;
  }
  const std::string rest = machine_part.replace_all(path, "");
  for (const Pattern& folder : usual_folders) {
    if (const std::optional<std::string> part = folder.capture(rest)) {
      return path.size() - part->size();
    }
  }
  return path.rfind('/') + 1;
}

}  // namespace

std::vector<std::string> portable_file_names(std::span<const std::string> paths) {
  std::vector<std::string> names;
  std::map<std::string, std::set<std::string>> sharing;  // the paths that would have each name
  for (const std::string& written : paths) {
    const std::string& path = names.emplace_back(replace_all(written, "\\", "/"));
    sharing[path.substr(start_of_project_part(path))].insert(path);
  }
  for (std::string& path : names) {
    const size_t start = start_of_project_part(path);
    const std::set<std::string>& namesakes = sharing[path.substr(start)];
    // They are sorted, so what the first and the last start with is common to all.
    const std::string& first = *namesakes.begin();
    const auto common = static_cast<size_t>(std::ranges::mismatch(first, *namesakes.rbegin()).in1 - first.begin());
    path.erase(0, std::min(start, std::string_view(path).substr(0, common).rfind('/') + 1));
  }
  return names;
}

}  // namespace regressbot::formats
