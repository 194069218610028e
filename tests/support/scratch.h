#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace regressbot::testing {

// A new folder that is removed with this object.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

  // Makes the folders on the way, and returns the file's path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

// A file of this repository: `project_file("tests/fixtures/pytest.xml")`.
std::filesystem::path project_file(const std::filesystem::path& name);

std::string contents_of(const std::filesystem::path& file);

}  // namespace regressbot::testing
