#include "core/http.h"

#include <algorithm>

#include <curl/curl.h>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot {

std::string header_value(const HttpHeaders& headers, std::string_view name) {
  const auto found = std::ranges::find_if(headers, [&](const auto& h) { return equals_ignoring_case(h.first, name); });
  return found == headers.end() ? "" : found->second;
}

bool is_transient(const HttpReply& reply) {
  return reply.status == 0 || reply.status == 408 || reply.status == 429 || reply.status >= 500;
}

std::optional<Duration> requested_wait(const HttpReply& reply, TimePoint now) {
  // At most a day, so that a mistaken header cannot stop our requests for good.
  const auto bounded = [](double seconds) { return from_seconds(std::clamp(seconds, 0.0, 86400.0)); };
  const auto until = [&](double epoch_seconds) { return bounded(epoch_seconds - to_seconds(now.time_since_epoch())); };
  const std::string retry_after = reply.header("Retry-After");
  if (const std::optional<double> seconds = parse_double(retry_after)) {
    return bounded(*seconds);
  }
  if (const time_t date = curl_getdate(retry_after.c_str(), nullptr); date > 0) {
    return until(static_cast<double>(date));
  }
  for (const std::string prefix : {"X-RateLimit-", "RateLimit-"}) {
    const std::optional<double> reset = parse_double(reply.header(prefix + "Reset"));
    if (reset && reply.header(prefix + "Remaining") == "0") {
      return until(*reset);
    }
  }
  return std::nullopt;
}

std::optional<std::string> next_page_link(const HttpReply& reply) {
  static const Pattern next(R"(<([^>]*)>[^<]*;\s*rel="?next\b)");
  return next.capture(reply.header("Link"));
}

}  // namespace regressbot
