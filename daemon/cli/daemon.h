#pragma once

#include <memory>
#include <stop_token>

#include "config/config.h"
#include "core/clock.h"
#include "core/http.h"
#include "daemon/engine/daemon_lock.h"
#include "daemon/web/server.h"

namespace regressbot::cli {

// The service and its dashboard, running from when this is made until it is destroyed.
class Daemon {
 public:
  // Throws an Error if a setting is wrong, or the database or the port is taken.
  explicit Daemon(config::Config config);
  ~Daemon();

  // Returns at `stop`. Until then it takes up the config file anew when that changes, and on SIGHUP.
  void follow_config(const std::stop_token& stop);

  // Null without [web].
  const web::Server* dashboard() const;

 private:
  class Generation;

  void reload();

  engine::DaemonLock lock_;
  CurlHttp http_;
  SystemClock clock_;
  std::unique_ptr<Generation> current_;
};

}  // namespace regressbot::cli
