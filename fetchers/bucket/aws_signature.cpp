#include "fetchers/bucket/aws_signature.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/text.h"
#include "core/url.h"

namespace regressbot::fetchers {
namespace {

std::string sorted_query(const std::string& query) {
  const std::vector<std::string_view> parts = split(query, '&');
  std::vector<std::string> parameters(parts.begin(), parts.end());
  std::ranges::sort(parameters, {}, [](const std::string& each) { return each.substr(0, each.find('=')); });
  return join(parameters, "&");
}

}  // namespace

void sign_s3_request(HttpRequest& request, const AwsLogin& login, TimePoint now) {
  const Url url = parse_url(request.url).value_or(Url{});
  std::string moment = format_time(std::chrono::floor<std::chrono::seconds>(now));
  std::erase_if(moment, [](char c) { return c == '-' || c == ':'; });
  const std::string day = moment.substr(0, moment.find('T'));
  const std::string no_body = to_hex(sha256(""));

  HttpHeaders added{{"x-amz-content-sha256", no_body}, {"x-amz-date", moment}};
  if (!login.session_token.empty()) {
    added.emplace_back("x-amz-security-token", login.session_token.reveal());
  }
  std::string names = "host";
  std::string lines = fmt::format("host:{}\n", url.origin.substr(url.origin.rfind('/') + 1));
  for (const auto& [name, value] : added) {
    names += ";" + name;
    lines += fmt::format("{}:{}\n", name, value);
  }
  const std::string canonical =
      fmt::format("GET\n{}\n{}\n{}\n{}\n{}", url.path, sorted_query(url.query), lines, names, no_body);

  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, login.region);
  std::string key = "AWS4" + login.secret_key.reveal();
  for (const std::string_view step : split(scope, '/')) {
    key = hmac_sha256(key, step);
  }
  const std::string signature =
      to_hex(hmac_sha256(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", moment, scope, to_hex(sha256(canonical)))));
  added.emplace_back("Authorization", fmt::format("AWS4-HMAC-SHA256 Credential={}/{},SignedHeaders={},Signature={}",
                                                  login.access_key, scope, names, signature));
  std::ranges::move(added, std::back_inserter(request.headers));
}

}  // namespace regressbot::fetchers
