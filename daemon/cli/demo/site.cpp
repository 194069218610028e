#include "daemon/cli/demo/site.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <microhttpd.h>

#include "core/errors.h"

namespace regressbot::cli {
namespace {

MHD_Result answer_for_site(void* site, MHD_Connection* connection, const char* path, const char* /*method*/,
                           const char* /*version*/, const char* /*upload*/, size_t* /*upload_size*/, void** /*state*/) {
  const std::string* page = static_cast<DemoSite*>(site)->serve(path);
  std::string body = page != nullptr ? *page : "There is no such page.\n";
  MHD_Response* response = MHD_create_response_from_buffer(body.size(), body.data(), MHD_RESPMEM_MUST_COPY);
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain; charset=utf-8");
  const MHD_Result queued = MHD_queue_response(connection, page != nullptr ? 200 : 404, response);
  MHD_destroy_response(response);
  return queued;
}

MHD_Daemon* start_site(DemoSite* site) {
  const sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  MHD_Daemon* server = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, nullptr, nullptr, answer_for_site, site,
                                        MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
  if (server == nullptr) {
    throw UnavailableError("cannot open a port on 127.0.0.1 for the sample pages");
  }
  return server;
}

}  // namespace

DemoSite::DemoSite(Pages pages, std::function<void(Pages&)> between_polls)
    : pages_(std::move(pages)), between_polls_(std::move(between_polls)), server_(start_site(this), MHD_stop_daemon) {}

std::string DemoSite::url() const {
  return fmt::format("http://127.0.0.1:{}", MHD_get_daemon_info(server_.get(), MHD_DAEMON_INFO_BIND_PORT)->port);
}

const std::string* DemoSite::serve(const std::string& path) {
  if (!pages_.contains(path)) {
    return nullptr;
  }
  if (served_.size() == pages_.size()) {
    served_.clear();
    between_polls_(pages_);
  }
  served_.insert(path);
  return &pages_.at(path);
}

}  // namespace regressbot::cli
