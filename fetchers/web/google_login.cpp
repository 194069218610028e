#include "fetchers/web/google_login.h"

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/errors.h"
#include "core/json.h"
#include "core/system/files.h"
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot::fetchers {
namespace {

constexpr size_t largest_key_file = size_t{1} << 20;
constexpr int64_t token_lifetime_seconds = 3600;
constexpr Duration renewal_margin = std::chrono::minutes(5);

class ServiceAccount {
 public:
  ServiceAccount(const config::Table& table, const FetchEnv& env) : http_(env.http), clock_(env.clock) {
    const Json file = parse_json_or_null(decode_text(read_file(*table.path("credentials"), largest_key_file)));
    email_ = json_text(file, "client_email");
    key_ = Secret(json_text(file, "private_key"));
    token_url_ = json_text(file, "token_uri");
    if (email_.empty() || key_.empty() || !parse_url(token_url_)) {
      table.fail("credentials", "must be a service account's JSON key, with client_email, private_key and token_uri");
    }
  }

  void operator()(HttpRequest& request, bool refused) {
    if (refused || token_.empty() || clock_.uptime() >= renew_at_) {
      renew(request.stop);
    }
    request.headers.emplace_back("Authorization", "Bearer " + token_);
  }

 private:
  void renew(const std::stop_token& stop) {
    const int64_t now = std::chrono::floor<std::chrono::seconds>(clock_.now()).time_since_epoch().count();
    const Json claims{{"iss", email_},
                      {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                      {"aud", token_url_},
                      {"iat", now},
                      {"exp", now + token_lifetime_seconds}};
    const HttpReply reply =
        http_.send({.method = "POST",
                    .url = token_url_,
                    .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                    .body = fmt::format("grant_type={}&assertion={}",
                                        percent_encode("urn:ietf:params:oauth:grant-type:jwt-bearer"),
                                        sign_jwt(dump_json(claims), key_)),
                    .stop = stop});
    const Json granted = parse_json_or_null(reply.body);
    token_ = reply.ok() ? json_text(granted, "access_token") : "";
    if (token_.empty()) {
      const std::string cause = reply.status == 0 ? reply.failure
                                                  : fmt::format("HTTP {} {}", reply.status,
                                                                shorten(json_text(granted, "error_description"), 300));
      throw UnavailableError(fmt::format("{}: gave no token for {}: {}", name_of_url(token_url_), email_, cause),
                             requested_wait(reply, clock_.now()));
    }
    const int64_t lifetime = json_integer(granted, "expires_in").value_or(token_lifetime_seconds);
    renew_at_ = clock_.uptime() + std::chrono::seconds(std::min(lifetime, token_lifetime_seconds)) - renewal_margin;
  }

  Http& http_;
  Clock& clock_;
  std::string email_;
  Secret key_;
  std::string token_url_;
  std::string token_;  // not a Secret, as the list of secrets to redact would grow by one every hour
  Duration renew_at_{};
};

}  // namespace

RemoteSite read_google_site(const config::Table& table, const FetchEnv& env, std::string advice) {
  RemoteSite site = read_site(table, env.limits, {.advice = std::move(advice)});
  if (table.has("credentials") && table.has("token")) {
    table.fail("token", "cannot be used together with `credentials`");
  }
  if (table.has("credentials")) {
    site.authorize = ServiceAccount(table, env);
  }
  read_login(table, site);
  return site;
}

}  // namespace regressbot::fetchers
