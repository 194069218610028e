#pragma once

#include <memory>
#include <stop_token>

#include "config/config.h"
#include "core/clock.h"
#include "core/http.h"
#include "forge/code/code_host.h"
#include "store/database.h"

// A source's code is read from its `checkout`, or else from the service that it polls, or else from the GitHub or
// GitLab notifier that takes it.
namespace regressbot::daemon {

// Needs no secret.
bool has_code_host(const config::Config& config, const config::Source& source);

// Null if it has none. Throws InputError if a secret is missing, and UnavailableError while the service has asked the
// notifier to stay away.
std::unique_ptr<forge::CodeHost> open_code_host(const config::Config& config, const config::Source& source,
                                                store::Database& database, Http& http, const Clock& clock,
                                                const std::stop_token& stop);

}  // namespace regressbot::daemon
