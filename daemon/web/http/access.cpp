#include "daemon/web/http/access.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/text.h"
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot::web {
namespace {

constexpr Duration session_life = std::chrono::days(30);
constexpr Duration ticket_life = std::chrono::hours(1);

std::string signature_by(const Token& token, std::string_view purpose, std::string_view text) {
  return to_hex(hmac_sha256(token.secret.reveal(), fmt::format("{} {}", purpose, text)));
}

}  // namespace

void Access::check_host(const Request& request) const {
  const std::string header = request.header("Host");
  if (header.empty() || !is_loopback(settings_.listen.host)) {
    return;
  }
  const size_t colon = header.ends_with(']') ? std::string::npos : header.rfind(':');
  const std::string host = to_lower(header.substr(0, colon));
  if (!is_loopback(host) && (host.empty() || host != settings_.public_host)) {
    throw Refusal(403, fmt::format("The host '{}' is not this server's. Behind a proxy, set public_url in [web].",
                                   printable(shorten(header, 200))));
  }
}

Caller Access::holder_of(const Token* token) const {
  if (token != nullptr) {
    return token->holder;
  }
  return settings_.is_private ? Caller() : Caller{.rights = {Right::read}};
}

Caller Access::bearer_of(const Request& request) const {
  constexpr std::string_view scheme = "Bearer ";
  const std::string header = request.header("Authorization");
  const bool has_scheme = equals_ignoring_case(header.substr(0, scheme.size()), scheme);
  return holder_of(has_scheme ? find_token(trim(std::string_view(header).substr(scheme.size()))) : nullptr);
}

Caller Access::signed_in_as(const Request& request) const {
  Caller caller = holder_of(signer_of("session", session_of(request)));
  if (!settings_.is_private) {
    caller.rights.insert(Right::read);  // signing in must not close an open dashboard
  }
  return caller;
}

Caller Access::reader_of(const Request& request) const {
  const Caller bearer = bearer_of(request);
  return bearer.name.empty() ? signed_in_as(request) : bearer;
}

void Access::check_origin(const Request& request) const {
  const std::string site = request.header("Sec-Fetch-Site");
  const std::string origin = request.header("Origin");
  const std::string host = request.header("Host");
  // Browsers send Sec-Fetch-Site only over HTTPS and to loopback. It holds even where a proxy changes the Host.
  const bool is_ours = site.empty()
                           ? origin.empty() || origin == settings_.public_origin ||
                                 same_origin(origin, "http://" + host) || same_origin(origin, "https://" + host)
                           : site == "same-origin" || site == "none";
  if (!is_ours) {
    throw Refusal(403, "This form was sent from another site, so nothing was changed.");
  }
}

void Access::check_session(const Request& request) const {
  check_writes_are_on();
  if (!is_signed_in(request)) {
    throw Refusal(401, "Sign in first; nothing was changed.");
  }
}

std::string Access::form_key(const Request& request) const {
  const std::string session = session_of(request);
  const Token* token = signer_of("session", session);
  return token == nullptr ? "" : signature_by(*token, "form", session);
}

void Access::check_form_key(const Request& request, std::string_view key) const {
  if (!equals_in_constant_time(form_key(request), key)) {
    throw Refusal(403, "This form is out of date, so nothing was changed. Load its page again.");
  }
}

std::string Access::sign_in_with_token(const Request& request, std::string_view token) const {
  check_writes_are_on();
  const Token* found = find_token(token);
  if (found == nullptr) {
    throw Refusal(401, "That is not the token.");
  }
  if (settings_.is_private) {
    found->holder.require(Right::read);
  }
  return cookie(request, new_pass(*found, "session", session_life), session_life);
}

std::string Access::sign_in_with_ticket(const Request& request, std::string_view ticket) const {
  const Token* token = signer_of("ticket", ticket);
  if (token == nullptr) {
    throw Refusal(401, "That sign-in link has expired.");
  }
  return cookie(request, new_pass(*token, "session", session_life), session_life);
}

std::string Access::sign_out(const Request& request) const { return cookie(request, "", Duration(0)); }

std::string Access::new_ticket() const { return new_pass(settings_.tokens.at(0), "ticket", ticket_life); }

const Token* Access::find_token(std::string_view guess) const {
  const auto found =
      std::ranges::find_if(settings_.tokens, [&](const Token& token) { return token.secret.matches(guess); });
  return found == settings_.tokens.end() ? nullptr : &*found;
}

void Access::check_writes_are_on() const {
  if (settings_.tokens.empty()) {
    throw Refusal(401, R"(Writes are off. To turn them on, set token = "${REGRESSBOT_TOKEN}" in [web].)");
  }
}

// "EXPIRY.NONCE.SIGNATURE"
std::string Access::new_pass(const Token& token, std::string_view purpose, Duration life) const {
  const std::string claim =
      fmt::format("{}.{}", (clock_.now() + life).time_since_epoch().count(), to_hex(random_bytes(8)));
  return claim + "." + signature_by(token, purpose, claim);
}

const Token* Access::signer_of(std::string_view purpose, std::string_view pass) const {
  const size_t last_dot = pass.rfind('.');
  const std::optional<int64_t> expiry = parse_integer(pass.substr(0, pass.find('.')));
  if (last_dot == std::string_view::npos || !expiry || clock_.now() >= TimePoint(Duration(*expiry))) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(settings_.tokens, [&](const Token& token) {
    return equals_in_constant_time(signature_by(token, purpose, pass.substr(0, last_dot)), pass.substr(last_dot + 1));
  });
  return found == settings_.tokens.end() ? nullptr : &*found;
}

// Browsers share cookies between the ports of a host, and two daemons must not sign each other out.
std::string Access::cookie_name() const { return fmt::format("regressbot_{}", settings_.listen.port); }

std::string Access::session_of(const Request& request) const {
  const auto found = std::ranges::find(request.cookies, cookie_name(), &HttpHeaders::value_type::first);
  return found == request.cookies.end() ? "" : found->second;
}

// Lax, not Strict, so that someone who follows a link from a chat message arrives signed in.
std::string Access::cookie(const Request& request, std::string_view value, Duration life) const {
  const bool is_https =
      request.header("Origin").starts_with("https:") || request.header("X-Forwarded-Proto") == "https";
  return fmt::format("{}={}; Path={}/; Max-Age={}; HttpOnly; SameSite=Lax{}", cookie_name(), value, settings_.prefix,
                     std::chrono::duration_cast<std::chrono::seconds>(life).count(), is_https ? "; Secure" : "");
}

}  // namespace regressbot::web
