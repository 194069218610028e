#pragma once

#include "fetchers/web/client.h"

namespace regressbot::fetchers {

// Has `site` sign in with the source's `token`, or with `credentials`: the key file of a service account, which is
// traded for a token as one is needed. With neither, requests are anonymous.
void read_google_login(const config::Table& table, const FetchEnv& env, RemoteSite& site);

}  // namespace regressbot::fetchers
