#pragma once

#include <span>
#include <string>
#include <vector>

namespace regressbot::formats {

// Names for a report's test files that are the same wherever the project is checked out. A report does not say where
// that is, so an absolute path is cut at a folder that projects usually have, such as "src", or else to the file's own
// name. Different files that would then share a name keep as many more folders as tell them apart.
std::vector<std::string> portable_file_names(std::span<const std::string> paths);

}  // namespace regressbot::formats
