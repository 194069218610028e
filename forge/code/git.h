#pragma once

#include <filesystem>
#include <stop_token>

#include "forge/code/code_host.h"

namespace regressbot::forge {

// A clone on this machine, read with the `git` program. It is changed only by `git fetch`.
class GitClone final : public CodeHost {
 public:
  GitClone(std::filesystem::path folder, std::stop_token stop) : folder_(std::move(folder)), stop_(std::move(stop)) {}

  CommitLog log(const std::string& good, const std::string& bad) override;
  std::optional<std::string> read_file(const std::string& revision, const std::string& path) override;
  std::vector<std::string> list_files(const std::string& revision) override;

  // The full hash of a commit, which is fetched if the clone lacks it.
  std::string resolve(const std::string& revision);

  // As `log`, but whole and without files, for revisions that are resolved.
  std::vector<LoggedCommit> commits_between(const std::string& good, const std::string& bad);

  // What git prints. Throws UnavailableError, with git's words, if it fails.
  std::string git(const std::vector<std::string>& arguments) const;

 private:
  std::optional<std::string> try_git(const std::vector<std::string>& arguments) const;
  std::optional<std::string> find_commit(const std::string& revision) const;
  std::vector<LoggedCommit> read_log(const std::string& good, const std::string& bad,
                                     const std::vector<std::string>& options);

  std::filesystem::path folder_;
  std::stop_token stop_;
  bool has_fetched_ = false;
};

}  // namespace regressbot::forge
