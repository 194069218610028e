#pragma once

#include <filesystem>
#include <string>

#include "config/config.h"

// A scheduled GitHub Actions workflow around `run --once`, for teams with no server.
namespace regressbot::cli {

// In the Git repository that holds the config file, or else beside that file.
std::filesystem::path workflow_path(const std::filesystem::path& config_file);

// Each `${NAME}` of the config comes from the repository's secret of that name.
// Throws InputError if the database lies outside the repository, where it cannot be kept between jobs.
std::string workflow_text(const config::Config& config);

}  // namespace regressbot::cli
