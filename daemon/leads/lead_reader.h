#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/model/alert.h"
#include "forge/code/code_owners.h"
#include "store/database.h"

namespace regressbot::daemon {

// Gives stored alerts their owners, suspects and files, from the config and from what has been looked up so far.
// It makes no request. Keep it for one moment only, as it reads each CODEOWNERS once.
class LeadReader {
 public:
  LeadReader(const config::Config& config, store::Database& database) : config_(config), database_(database) {}

  void add_leads(Alert& alert);
  void add_leads(std::span<Alert> alerts);

 private:
  struct SourceOwners {
    std::optional<forge::CodeOwners> file;  // absent if it was never read
    std::map<std::string, std::vector<std::string>> by_path;
  };

  SourceOwners& owners_of_source(const std::string& source);

  const config::Config& config_;
  store::Database& database_;
  std::map<std::string, SourceOwners> owners_;
};

}  // namespace regressbot::daemon
