#pragma once

#include <string>
#include <string_view>

#include "core/clock.h"
#include "daemon/web/http/exchange.h"
#include "daemon/web/settings.h"

namespace regressbot::web {

// Who may do what. It keeps no state: a browser's session is an expiry time signed with its token, so it outlives a
// restart, never reveals the token, and ends when the token changes. Each `check_` throws a Refusal.
class Access {
 public:
  Access(const Settings& settings, const Clock& clock) : settings_(settings), clock_(clock) {}

  // On loopback, refuses a Host that is not ours: another site could point its own name at this machine and read us.
  void check_host(const Request& request) const;

  // Each gives nobody if the request shows no token that way. Nobody may still read an open dashboard.
  Caller bearer_of(const Request& request) const;
  Caller signed_in_as(const Request& request) const;
  Caller reader_of(const Request& request) const;  // either way

  bool is_signed_in(const Request& request) const { return !signed_in_as(request).name.empty(); }
  void check_writes_are_on() const;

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

  // Signs in with the first token.
  std::string new_ticket() const;

 private:
  Caller holder_of(const Token* token) const;
  const Token* find_token(std::string_view guess) const;
  std::string new_pass(const Token& token, std::string_view purpose, Duration life) const;
  const Token* signer_of(std::string_view purpose, std::string_view pass) const;  // null unless the pass is valid
  std::string cookie_name() const;
  std::string session_of(const Request& request) const;
  std::string cookie(const Request& request, std::string_view value, Duration life) const;

  const Settings& settings_;
  const Clock& clock_;
};

}  // namespace regressbot::web
