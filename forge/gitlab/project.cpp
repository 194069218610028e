#include "forge/gitlab/project.h"

#include "core/url.h"

namespace regressbot::forge {

GitlabProject::GitlabProject(const config::Table& table)
    : name(table.has("project") && !table.is_text("project")
               ? std::to_string(*table.integer("project", 1))
               : percent_decode(table.require(&config::Table::text, "project"))),
      site(table.base_url("url", "https://gitlab.com")),
      api(table.base_url("api", site + "/api/v4")) {}

std::string GitlabProject::url() const { return api + "/projects/" + percent_encode(name); }

}  // namespace regressbot::forge
