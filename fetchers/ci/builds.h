#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "fetchers/ci/build.h"
#include "fetchers/fetcher.h"

namespace regressbot::fetchers {

struct BuildPage {
  std::vector<Build> builds;  // newest first
  std::string next;           // what to give `list_builds` for older ones; empty at the end
};

// A source that lists builds. It takes a backlog at first, then each build once, in whatever order they finish, and
// again as an amendment when it is re-run. Its cursor holds only the newest builds and those that are still awaited.
class BuildFetcher : public Fetcher {
 public:
  void poll(const std::string& cursor, RunSink& sink, const std::stop_token& stop) final;
  std::vector<Run> latest_runs(size_t count) final;

 protected:
  enum class Order {
    by_key,     // a newer build has a later key in natural order
    as_listed,  // keys say nothing, and the list is always whole
  };

  enum class Readiness {
    ready,    // the run is filled in; it may have no results
    so_far,   // likewise, but more may come, so ask again at the next poll
    not_yet,  // ask again at the next poll
    nothing,  // nothing to judge: it was cancelled on purpose, or its results have expired or are those already taken
  };

  // `scope` says which builds these are. When it changes, the cursor starts afresh.
  BuildFetcher(const config::Source& source, const std::string& scope, Order order = Order::by_key);

  // `page` is empty for the newest builds.
  virtual BuildPage list_builds(const std::string& page, const std::stop_token& stop) = 0;

  // Fills in the run of a build that was listed as finished.
  virtual Readiness read_build(Build& build, const std::stop_token& stop) = 0;

 private:
  class Poll;

  std::string name_;
  std::string scope_;
  Order order_;
  size_t history_;
};

}  // namespace regressbot::fetchers
