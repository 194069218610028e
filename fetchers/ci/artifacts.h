#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "fetchers/ci/build.h"
#include "fetchers/fetcher.h"

namespace regressbot::fetchers {

// A file that a build left.
struct Artifact {
  std::string name;
  std::string job;                                       // stands for the job that made it
  int attempt = 0;                                       // rises with each re-run of the build
  std::function<std::optional<std::string>()> download;  // nothing if it has expired
};

// Chooses and reads the files that a build left, by the source's `artifacts` and `variant` settings.
class Artifacts {
 public:
  Artifacts(const config::Table& table, const FetchEnv& env, std::vector<std::string> usual_globs);

  // Whether a glob matches the name or its last part, in any letter case.
  bool is_wanted(const std::string& name) const;

  // Makes the build's report of `artifacts`, which are in the order of their attempts. One that is gone, too large or
  // broken only makes the report incomplete. So does one that cannot be fetched, but not before the build's last try.
  // Returns how many have expired.
  // Throws InputError if a build that passed left only broken reports, and OverLimit if they hold too many tests.
  size_t read_into(Build& build, const std::vector<Artifact>& artifacts, const std::stop_token& stop) const;

 private:
  Report read(const std::string& name, std::string_view bytes) const;

  std::vector<std::string> globs_;
  std::optional<Pattern> variant_;
  Limits limits_;
  WaitForRoom wait_for_room_;
};

}  // namespace regressbot::fetchers
