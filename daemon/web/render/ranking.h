#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "daemon/judge/source_view.h"
#include "store/alert_counts.h"

namespace regressbot::web {

// The rows of a source's grid: its tests, and those targets that have no tests or have a finding of their own.
// It works from the rules' summaries and reads no results, so its cost does not grow with the history.
class Ranking {
 public:
  // Keeps the rows that have every word of `query` in their test, target or variant, in any letter case.
  Ranking(daemon::SourceView& view, std::vector<store::OpenFinding> findings, std::string_view query);

  size_t size() const { return rows_.size(); }

  // Those with an open alert, the costliest first; then the failing, the flaky, the rest, and last the absent.
  std::vector<TestId> most_troubled(size_t begin, size_t end);

  std::vector<TestId> flakiest(size_t count) { return highest(&Row::flakiness, count); }
  std::vector<TestId> slowest(size_t count) { return highest(&Row::seconds, count); }

  // In the costliest open alert that has one on this test; null if none has.
  const store::OpenFinding* finding_on(TestId test) const;

 private:
  enum class Tier : uint8_t { alerting, failing, flaky, calm, absent };

  struct Row {
    TestId id = no_test;
    Tier tier = Tier::calm;
    float flakiness = 0;
    float seconds = 0;
  };

  struct FindingPlace {
    uint32_t place = UINT32_MAX;  // in `findings_`, or past its end
  };

  Row row_of(TestId id, const daemon::TestSummary& summary) const;
  std::vector<TestId> highest(float Row::* measure, size_t count);

  std::vector<store::OpenFinding> findings_;
  IdMap<FindingPlace> first_finding_;
  std::vector<Row> rows_;
};

// The share of a test's recent passes and failures in which it flaked.
double flakiness_of(const daemon::TestSummary& summary);

}  // namespace regressbot::web
