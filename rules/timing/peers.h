#pragma once

#include <map>
#include <optional>
#include <vector>

#include "rules/timing/series.h"

namespace regressbot::rules {

// A noisy test often shares its noise with a few others: they wait on the same thing, or run in the same minute.
// Judged against those, a step that is lost in the test's own noise stands out.
class Peers {
 public:
  explicit Peers(const RuleContext& context) : context_(context) {}

  // The series' values, less what the tests that moved with it before `start` did in the same runs.
  // Nothing if no tests moved with it closely enough to help.
  std::optional<std::vector<double>> adjust(TestId id, const Series& series, size_t start);

 private:
  std::vector<TestId> candidates_for(TestId id) const;
  const Series& series_of(TestId id);

  const RuleContext& context_;
  std::map<TestId, Series> loaded_;
};

}  // namespace regressbot::rules
