#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fetchers/fetcher.h"

namespace regressbot::fetchers {

// Chooses and reads the files that a build left, by the source's `artifacts` and `variant` settings.
class Artifacts {
 public:
  Artifacts(const config::Table& table, const Limits& limits, std::vector<std::string> usual_globs);

  // Whether a glob matches the name or its last part, in any letter case.
  bool is_wanted(const std::string& name) const;

  // One that is no report gives an empty report, and a broken one an incomplete report with a warning.
  // Throws OverLimit.
  Report read(const std::string& name, std::string_view bytes) const;

  // Throws InputError if broken reports are all that a build left, and OverLimit if they hold too many tests.
  void check_whole(const Run& run) const;

 private:
  std::vector<std::string> globs_;
  std::optional<Pattern> variant_;
  Limits limits_;
};

}  // namespace regressbot::fetchers
