#pragma once

#include <stop_token>
#include <string>

#include "fetchers/formats/read.h"
#include "fetchers/web/client.h"

namespace regressbot::fetchers {

struct WebReport {
  Report report;
  std::string fingerprint;  // see execution_fingerprint
  bool is_paged = false;
};

// Reads `first`, which was fetched from `url`, and the pages that follow it. Throws an Error unless they hold results.
WebReport read_pages(const WebClient& web, const std::string& url, Fetched first, formats::ReadOptions options,
                     const std::stop_token& stop, bool may_be_empty = false);

// The report at a URL, with the pages that follow it. `options.name` may be left empty.
// Throws UnavailableError if it cannot be fetched, and InputError if what came is not a report with results.
Report read_url(const std::string& url, const formats::ReadOptions& options, Http& http, Clock& clock);

}  // namespace regressbot::fetchers
