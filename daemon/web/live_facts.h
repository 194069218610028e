#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daemon/web/http/caller.h"
#include "daemon/web/http/exchange.h"

namespace regressbot::web {

// Counted since the daemon started or last read its config.
struct Tally {
  uint64_t succeeded = 0;
  uint64_t failed = 0;
};

using Tallies = std::map<std::string, Tally>;

// What only the running daemon knows. These are called from the server's threads, several at a time.
struct LiveFacts {
  // The names of the loops that have stopped turning, such as "poller".
  std::function<std::vector<std::string>()> stuck_loops = [] { return std::vector<std::string>(); };

  std::function<Tallies()> polls = [] { return Tallies(); };       // by source
  std::function<Tallies()> deliveries = [] { return Tallies(); };  // by destination

  // Called after a request has put something in the outbox.
  std::function<void()> wake_courier = [] {};

  // Runs a command for `regressbot --server`, and gives the reply as JSON. `input` is the request's body.
  std::function<std::string(const std::string& name, const Fields& arguments, std::string_view input, const Caller&)>
      run_command = [](auto&&...) -> std::string { throw Refusal(404, "This server runs no commands."); };
};

}  // namespace regressbot::web
