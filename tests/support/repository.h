#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace regressbot::testing {

// A real git repository, on the branch main.
class Repository {
 public:
  explicit Repository(std::filesystem::path folder);

  // Both require that git succeeds. They give its output, and the commit's hash.
  std::string git(const std::vector<std::string>& arguments) const;
  std::string commit(const std::string& author, const std::string& message,
                     const std::map<std::string, std::string>& files) const;

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

}  // namespace regressbot::testing
