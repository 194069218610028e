#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "config/rulebook.h"
#include "core/model/alert.h"

// Weighing one set of rules against another by what each raised in a replay.
namespace regressbot::rules {

// The alerts of `these`, cut down to the findings that `others` has no counterpart of: none of the same kind and
// subject that was open at the same time.
std::vector<Alert> alerts_not_in(std::span<const Alert> these, std::span<const Alert> others);

struct Suggestion {
  std::string source;
  Subject subject;
  std::string toml;  // a whole [[override]] table
  std::string why;
  size_t findings_before = 0;  // on this test
  size_t findings_after = 0;
  size_t lasting_lost = 0;  // findings that never cleared by themselves and would no longer be raised
};

// Overrides for the tests whose findings most often cleared by themselves, those that save most first. Each is tried
// with `replay`, and left out unless it gives fewer findings.
std::vector<Suggestion> suggest_overrides(const std::string& source, const config::Rulebook& rulebook,
                                          const std::function<std::vector<Alert>(const config::Rulebook&)>& replay);

}  // namespace regressbot::rules
