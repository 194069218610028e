#pragma once

#include <string>
#include <string_view>

#include "core/clock.h"
#include "daemon/web/http/exchange.h"
#include "daemon/web/settings.h"

namespace regressbot::web {

// Who may do what. It keeps no state: a browser's session is an expiry time signed with the token, so it outlives a
// restart, never reveals the token, and ends when the token changes. Each `check_` throws a Refusal.
class Access {
 public:
  Access(const Settings& settings, const Clock& clock) : settings_(settings), clock_(clock) {}

  // On loopback, refuses a Host that is not ours: another site could point its own name at this machine and read us.
  void check_host(const Request& request) const;

  bool may_read(const Request& request) const;
  bool is_signed_in(const Request& request) const;
  void check_reader(const Request& request) const;
  void check_bearer(const Request& request) const;

  // Refuses what a browser sent on behalf of another site.
  void check_origin(const Request& request) const;

  // A form needs a session, and must send back the key that its page was given for that session.
  void check_session(const Request& request) const;
  std::string form_key(const Request& request) const;
  void check_form_key(const Request& request, std::string_view key) const;

  // Each gives the value of a Set-Cookie header.
  std::string sign_in_with_token(const Request& request, std::string_view token) const;
  std::string sign_in_with_ticket(const Request& request, std::string_view ticket) const;
  std::string sign_out(const Request& request) const;

  std::string new_ticket() const;

 private:
  bool has_bearer(const Request& request) const;
  void check_token_is_set() const;
  std::string signature(std::string_view purpose, std::string_view text) const;
  std::string new_pass(std::string_view purpose, Duration life) const;
  bool is_valid_pass(std::string_view purpose, std::string_view pass) const;
  std::string cookie_name() const;
  std::string session_of(const Request& request) const;
  std::string cookie(const Request& request, std::string_view value, Duration life) const;

  const Settings& settings_;
  const Clock& clock_;
};

}  // namespace regressbot::web
