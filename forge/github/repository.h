#pragma once

#include <string>
#include <string_view>

#include "config/table.h"

namespace regressbot::forge {

// Where a repository is, on github.com or on an Enterprise Server.
class GithubRepository {
 public:
  // Reads `repo` and `api`, and no secret. Throws InputError if one is wrong.
  explicit GithubRepository(const config::Table& table);

  const std::string& name() const { return name_; }  // "owner/name"
  const std::string& api() const { return api_; }    // without a last slash

  // The repository's own address in the API, followed by `path`.
  std::string url(std::string_view path = {}) const;

  // "https://github.com/owner/name"
  std::string web_address() const;

 private:
  std::string api_;
  std::string name_;
};

}  // namespace regressbot::forge
