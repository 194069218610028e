#pragma once

#include <string>

#include "config/table.h"

namespace regressbot::forge {

// A project on GitLab, as the settings `project`, `url` and `api` of a source or notifier name it.
struct GitlabProject {
  // Throws InputError if a setting is wrong.
  explicit GitlabProject(const config::Table& table);

  std::string url() const;  // in the API

  std::string name;  // its path or number
  std::string site;  // these two have no last slash
  std::string api;
};

}  // namespace regressbot::forge
