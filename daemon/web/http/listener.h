#pragma once

#include <memory>

#include "core/clock.h"
#include "daemon/web/router.h"
#include "daemon/web/settings.h"

namespace regressbot::web {

// Speaks HTTP on one address, with a thread for each connection, and hands the requests to a Router.
class Listener {
 public:
  // Throws std::system_error if the address cannot be listened on.
  Listener(const Address& address, const Router& router, const Clock& clock);
  ~Listener();

  // With the port that was picked, if any was.
  const Address& address() const { return address_; }

 private:
  class Daemon;

  Address address_;
  std::unique_ptr<Daemon> daemon_;
};

}  // namespace regressbot::web
