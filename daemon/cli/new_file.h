#pragma once

#include <filesystem>
#include <string_view>

namespace regressbot::cli {

// Makes the folders on the way. Throws InputError, naming the file, if it cannot be written in full.
void write_new_file(const std::filesystem::path& file, std::string_view text);

}  // namespace regressbot::cli
