#include "tests/support/repository.h"

#include <fstream>

#include "tests/support/checks.h"
#include "tests/support/process.h"

namespace regressbot::testing {

Repository::Repository(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  git({"init", "--quiet", "--initial-branch=main"});
}

std::string Repository::git(const std::vector<std::string>& arguments) const {
  Launch launch{.arguments = {"git", "-c", "user.name=Tests", "-c", "user.email=tests@example.invalid"},
                .folder = folder_,
                .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}};
  launch.arguments.insert(launch.arguments.end(), arguments.begin(), arguments.end());
  const Ended ended = run_process(launch);
  REQUIRE_MESSAGE(ended.status == 0, ended.err);
  return std::string(trim(ended.out));
}

std::string Repository::commit(const std::string& author, const std::string& message,
                               const std::map<std::string, std::string>& files) const {
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((folder_ / path).parent_path());
    std::ofstream(folder_ / path) << text;
  }
  git({"add", "--all"});
  git({"commit", "--quiet", "--allow-empty", "--author", author + " <dev@example.invalid>", "--message", message});
  return git({"rev-parse", "HEAD"});
}

}  // namespace regressbot::testing
