#include "tests/support/scratch.h"

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "core/system/files.h"

namespace regressbot::testing {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "regressbot-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error("cannot make a scratch folder");
  }
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path Scratch::write(const std::filesystem::path& name, std::string_view bytes) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::filesystem::path project_file(const std::filesystem::path& name) { return PROJECT_ROOT / name; }

std::string contents_of(const std::filesystem::path& file) { return read_file(file, SIZE_MAX); }

}  // namespace regressbot::testing
