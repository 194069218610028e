#include "core/system/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/core.h>

#include "core/errors.h"
#include "core/text.h"

namespace regressbot {

std::string read_file(const std::filesystem::path& path, size_t max_bytes) {
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  std::string bytes;
  std::error_code has_no_size;
  const uintmax_t size = std::filesystem::file_size(path, has_no_size);
  bytes.reserve(has_no_size || size > max_bytes ? 0 : size);
  std::array<char, 65536> buffer{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), file.get()));
    if (bytes.size() > max_bytes || (!has_no_size && size > max_bytes)) {
      throw InputError(fmt::format("{}: larger than the limit of {}", path.string(), count_of(max_bytes, "byte")));
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw InputError(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
  }
  return bytes;
}

}  // namespace regressbot
