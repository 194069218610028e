#include "daemon/web/server.h"

#include <system_error>

#include <fmt/core.h>

#include "daemon/web/http/listener.h"
#include "daemon/web/request_context.h"

namespace regressbot::web {

void check_settings(const config::Config& config) { read_settings(config); }

struct Server::Parts {
  Parts(const config::Config& config, const Clock& clock, LiveFacts live)
      : server{.config = config, .clock = clock, .live = std::move(live), .settings = read_settings(config)},
        router(server),
        listener(server.settings.listen, router, clock) {}

  ServerState server;
  Router router;
  Listener listener;
};

Server::Server(const config::Config& config, const Clock& clock, LiveFacts live) {
  try {
    parts_ = std::make_unique<Parts>(config, clock, std::move(live));
  } catch (const std::system_error& error) {
    config.web->fail("listen", fmt::format("cannot listen on {}: {}", to_string(read_settings(config).listen),
                                           error.code().message()));
  }
}

Server::~Server() { parts_->server.stopping.request_stop(); }

std::string Server::url() const {
  Address address = parts_->listener.address();
  if (address.host == "0.0.0.0" || address.host == "::") {
    address.host = address.is_ipv6() ? "::1" : "127.0.0.1";
  }
  return "http://" + to_string(address);
}

std::string Server::sign_in_url() const {
  const ServerState& server = parts_->server;
  const std::string front = url() + server.settings.prefix + "/";
  return server.settings.tokens.empty() ? front : front + "sign-in?ticket=" + server.access.new_ticket();
}

}  // namespace regressbot::web
