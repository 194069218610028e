#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/errors.h"
#include "core/model/leads.h"

namespace regressbot::forge {

struct LoggedCommit {
  Commit commit;
  std::string message;
  std::vector<std::string> parents;
  std::vector<std::string> files;  // that it touched; empty if they were not looked up
};

struct CommitLog {
  std::vector<LoggedCommit> commits;  // newest first
  bool is_cut = false;                // there are older ones too
};

// Reads a repository's commits and files. A revision may be "", for the default branch. Calls throw UnavailableError
// if it cannot be read now, and UnknownRevision if it lacks a commit.
class CodeHost {
 public:
  virtual ~CodeHost() = default;

  // The commits that `bad` has and `good` lacks.
  virtual CommitLog log(const std::string& good, const std::string& bad) = 0;

  // Nothing if there is no such file.
  virtual std::optional<std::string> read_file(const std::string& revision, const std::string& path) = 0;

  // Every file's path, or none if the host cannot list them at a fair cost.
  virtual std::vector<std::string> list_files(const std::string& revision) = 0;

  // The number of the pull request that brought the commit, if the host knows more than the log tells; else 0.
  virtual int64_t pull_request_of(const std::string& /*commit*/) { return 0; }
};

class UnknownRevision : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace regressbot::forge
