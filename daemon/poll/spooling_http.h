#pragma once

#include "core/http.h"
#include "daemon/poll/report_limiter.h"

namespace regressbot::daemon {

// The network as one source sees it. The source gives up its permit while it waits for a server, so that a slow one
// holds up no other. The body goes to a spool, and comes into memory once it is whole and the source has a permit.
// Of an error's body only the start is kept. For one thread at a time.
class SpoolingHttp final : public Http {
 public:
  SpoolingHttp(Http& network, ReportLimiter::Permit& permit) : network_(network), permit_(permit) {}

  HttpReply send(const HttpRequest& request) override;

 private:
  Http& network_;
  ReportLimiter::Permit& permit_;
};

}  // namespace regressbot::daemon
