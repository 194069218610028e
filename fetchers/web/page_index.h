#pragma once

#include <memory>
#include <string>

#include "fetchers/web/client.h"

namespace regressbot::fetchers {

// A `page` source with `follow`: each link of the page at `url` that matches is a run.
std::unique_ptr<Fetcher> make_page_index(const config::Source& source, const FetchEnv& env, const std::string& url,
                                         RemoteSite site);

}  // namespace regressbot::fetchers
