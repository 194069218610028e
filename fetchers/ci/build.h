#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/model/report.h"

namespace regressbot::fetchers {

enum class Ending {
  passed,  // it ran to its end, even if tests failed on the way
  failed,
  timed_out,
  cancelled,  // and the service does not say why, so it may have timed out
};

// One entry in a CI system's list of builds.
struct Build {
  std::string key;      // names it in the cursor; see BuildFetcher::Order
  std::string version;  // changes when it is run again
  std::string address;  // for the source's own use
  bool is_running = false;
  bool is_ignored = false;  // cancelled on purpose, or not of this branch: it holds its place and is never read
  Ending ending = Ending::passed;
  std::string failure;  // CI's own words if it failed or timed out: "the pipeline failed"
  Duration length{};    // from its start to its end; 0 if unknown
  Run run;

  // The rest is set from the cursor before `read_build`. What that leaves in the last three is saved.
  bool is_first = false;                    // the source has no run yet
  bool is_last_try = false;                 // newer builds will wait no longer, so take what can be fetched
  std::string memo;                         // of this build, from an earlier version
  std::set<std::string> job_variants;       // of the source; see formats/readers/job_variants.h
  std::vector<std::string> job_candidates;  // names that may become variants if they come again, oldest first
};

}  // namespace regressbot::fetchers
