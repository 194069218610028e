#pragma once

#include "config/config.h"
#include "daemon/cli/command.h"

namespace regressbot::cli {

// Checks every key, those of sources and notifiers too, and needs none of their environment variables.
config::Config load_checked_config(const std::filesystem::path& file);

// The one that -c names.
config::Config load_required_config(const Arguments& arguments);

// The same, or the defaults if there is no such file.
config::Config load_optional_config(const Arguments& arguments);

// Throws InputError if there is nothing to watch.
void require_sources(const config::Config& config);

// Whether a progress bar may be drawn among the logs.
bool draws_progress(const config::Config& config);

}  // namespace regressbot::cli
