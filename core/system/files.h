#pragma once

#include <filesystem>
#include <string>

namespace regressbot {

// The bytes of a file. Throws InputError, naming the file, if it cannot be read or is larger than `max_bytes`.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

}  // namespace regressbot
