#pragma once

#include <string>

#include "fetchers/web/client.h"

namespace regressbot::fetchers {

// The source's site, signed in with its `token`, or with `credentials`: the key file of a service account, which is
// traded for a token as one is needed. With neither, requests are anonymous. `advice` is as in RemoteSite.
RemoteSite read_google_site(const config::Table& table, const FetchEnv& env, std::string advice);

}  // namespace regressbot::fetchers
