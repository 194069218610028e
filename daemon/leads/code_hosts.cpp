#include "daemon/leads/code_hosts.h"

#include "core/text.h"
#include "forge/code/apis.h"
#include "forge/code/git.h"
#include "store/delivery_log.h"

namespace regressbot::daemon {
namespace {

struct ApiSettings {
  const config::Table* table = nullptr;
  bool is_gitlab = false;
  std::string notifier;  // whose they are, unless they are the source's
};

ApiSettings api_settings_for(const config::Config& config, const config::Source& source) {
  if (source.type == "github-actions" || source.type == "gitlab") {
    return {&source.table, source.type == "gitlab"};
  }
  for (const config::Notifier& notifier : config.notifiers) {
    const bool is_gitlab = notifier.type == "gitlab";
    if ((!is_gitlab && notifier.type != "github") ||
        !config::fits_globs(notifier.table.texts("sources"), source.name)) {
      continue;
    }
    // Issues may be filed in another repository than the code's.
    const char* key = is_gitlab ? "project" : "repo";
    if (source.repository.empty() || !notifier.table.is_text(key) ||
        to_lower(source.repository).ends_with(to_lower("/" + *notifier.table.text(key)))) {
      return {&notifier.table, is_gitlab, notifier.name};
    }
  }
  return {};
}

}  // namespace

bool has_code_host(const config::Config& config, const config::Source& source) {
  return !source.checkout.empty() || api_settings_for(config, source).table != nullptr;
}

std::unique_ptr<forge::CodeHost> open_code_host(const config::Config& config, const config::Source& source,
                                                store::Database& database, Http& http, const Clock& clock,
                                                const std::stop_token& stop) {
  if (!source.checkout.empty()) {
    return std::make_unique<forge::GitClone>(source.checkout, stop);
  }
  const auto [table, is_gitlab, notifier] = api_settings_for(config, source);
  if (const auto allowed = store::DeliveryLog(database, notifier).moment("allowed"); allowed > clock.now()) {
    throw UnavailableError("the service has asked us to wait", *allowed - clock.now());
  }
  return table == nullptr ? nullptr : (is_gitlab ? forge::gitlab_code : forge::github_code)(*table, http, clock, stop);
}

}  // namespace regressbot::daemon
