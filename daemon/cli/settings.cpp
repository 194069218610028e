#include "daemon/cli/settings.h"

#include <algorithm>

#include <unistd.h>

#include "core/errors.h"
#include "core/log.h"
#include "fetchers/fetcher.h"
#include "notifiers/destinations.h"

namespace regressbot::cli {

config::Config load_checked_config(const std::filesystem::path& file) {
  config::Config config = config::load_config(file);
  std::ranges::for_each(config.sources, fetchers::check_source_keys);
  std::ranges::for_each(config.notifiers, notifiers::check_notifier_keys);
  return config;
}

config::Config load_required_config(const Arguments& arguments) { return load_checked_config(arguments.config_file()); }

config::Config load_optional_config(const Arguments& arguments) {
  if (std::error_code ignored; std::filesystem::exists(arguments.config_file(), ignored)) {
    return load_required_config(arguments);
  }
  if (arguments.has("--config")) {
    logging::warning("{}: no such config file; using the defaults", arguments.config_file().string());
  }
  return {};
}

void require_sources(const config::Config& config) {
  if (config.sources.empty()) {
    throw InputError(fmt::format("{}: has no [[source]], so there is nothing to watch", config.file.string()));
  }
}

bool draws_progress(const config::Config& config) {
  return config.log_style != logging::Style::json && config.log_level <= logging::Level::info &&
         isatty(STDERR_FILENO) == 1;
}

}  // namespace regressbot::cli
