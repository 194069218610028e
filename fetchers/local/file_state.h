#pragma once

#include <filesystem>
#include <string>

#include "core/time.h"

namespace regressbot::fetchers {

// What can be known of a file, or of a folder with all below it, without reading it.
struct FileState {
  std::string signature;  // changes with any name, size or time; empty if there is no file
  TimePoint modified;     // of the newest file
  size_t bytes = 0;       // of all the files
};

FileState state_of(const std::filesystem::path& path);

// Whether a process of this machine has it, or a file below it, open for writing and has written to it lately.
// Linux tells that only to the file's owner and to root; others get false.
bool is_being_written(const std::filesystem::path& path);

std::string fingerprint_of_contents(const std::filesystem::path& path);

// Hidden files, and those that browsers, editors and copying tools rename when they are done.
bool is_temporary_name(const std::string& name);

}  // namespace regressbot::fetchers
