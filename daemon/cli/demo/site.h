#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

struct MHD_Daemon;

namespace regressbot::cli {

// Serves a few pages on a free port of 127.0.0.1, standing in for a CI system.
class DemoSite {
 public:
  using Pages = std::map<std::string, std::string>;

  // `between_polls` may change the pages. It is called on the site's thread when a client that has had every page
  // comes back, so no poll sees half of a change, and no change goes unseen however busy the machine is.
  // Throws UnavailableError if no port can be opened.
  DemoSite(Pages pages, std::function<void(Pages&)> between_polls);

  std::string url() const;

  // Null if there is no such page. For the site's thread alone.
  const std::string* serve(const std::string& path);

 private:
  Pages pages_;
  std::set<std::string> served_;
  std::function<void(Pages&)> between_polls_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> server_;
};

}  // namespace regressbot::cli
