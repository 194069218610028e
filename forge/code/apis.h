#pragma once

#include <memory>
#include <stop_token>

#include "config/table.h"
#include "core/clock.h"
#include "core/http.h"
#include "forge/code/code_host.h"

namespace regressbot::forge {

// Each takes the repository and the credentials from the table of a source or notifier of that service.
std::unique_ptr<CodeHost> github_code(const config::Table& table, Http& http, const Clock& clock, std::stop_token stop);
std::unique_ptr<CodeHost> gitlab_code(const config::Table& table, Http& http, const Clock& clock, std::stop_token stop);

}  // namespace regressbot::forge
