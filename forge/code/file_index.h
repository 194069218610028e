#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/runners/runner.h"

namespace regressbot::forge {

// The files of a repository, searched by the ends of their paths.
class FileIndex {
 public:
  explicit FileIndex(std::vector<std::string> paths);
  FileIndex(const FileIndex&) = delete;
  FileIndex& operator=(const FileIndex&) = delete;

  bool empty() const { return paths_.empty(); }

  // The file that the first guess to fit one means; see `file_guesses`. A guess that fits files of several folders
  // equally well fits none, as a wrong owner is worse than no owner. "" if none fits.
  std::string find(std::span<const std::string> guesses) const;

  // As the build file nearest above a Java or JavaScript test shows.
  Runner runner_of(std::string_view file) const;

 private:
  std::string find_one(std::string_view guess) const;
  bool has(const std::string& path) const;

  std::vector<std::string> paths_;                 // sorted
  std::multimap<std::string_view, size_t> stems_;  // each file's name up to its first dot
};

}  // namespace regressbot::forge
