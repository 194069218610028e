#pragma once

#include <exception>
#include <string_view>

#include "daemon/web/http/exchange.h"

namespace regressbot::web {

struct ServerState;

struct BodyLimit {
  size_t bytes = 0;
  std::string_view name;

  // Refuses a larger size with 413.
  void check(size_t size) const;
};

// Finds a request's route, checks that its sender may use it, and runs its handler. Thread-safe.
class Router {
 public:
  explicit Router(ServerState& server) : server_(server) {}

  // Judges a request by its headers, before any of its body is read. Throws a Refusal if `answer` would refuse it.
  BodyLimit admit(Request& request) const;

  Response answer(Request& request) const;

  // The answer to a request that failed with `error`.
  Response explain(Request& request, const std::exception& error) const;

 private:
  ServerState& server_;
};

}  // namespace regressbot::web
