#include "daemon/cli/new_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/core.h>

#include "core/errors.h"

namespace regressbot::cli {

void write_new_file(const std::filesystem::path& file, std::string_view text) {
  if (std::error_code ignored; file.has_parent_path()) {
    std::filesystem::create_directories(file.parent_path(), ignored);  // opening reports what stands in the way
  }
  if (std::ofstream out(file, std::ios::binary); !(out << text << std::flush)) {
    throw InputError(fmt::format("{}: cannot be written: {}", file.string(), std::generic_category().message(errno)));
  }
}

}  // namespace regressbot::cli
