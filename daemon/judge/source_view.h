#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "config/config.h"
#include "core/model/catalog.h"
#include "rules/explanation.h"
#include "store/database.h"

namespace regressbot::daemon {

// Enough of a test or target to rank it by, without reading its history.
struct TestSummary {
  bool is_current = false;  // false: it has never been judged, or was renamed
  bool is_absent = false;
  bool is_skipped = false;
  int failing = 0;                      // runs in a row
  int flips = 0;                        // failures that cleared and passes on retry, within...
  int verdicts = 0;                     // ...this many of its latest passes and failures
  std::optional<double> usual_seconds;  // absent if it is untimed, or too quick for the rules to follow
};

// One source as it stood at one moment, to read only. It holds a read transaction, so do not keep it for long.
class SourceView {
 public:
  SourceView(const config::Config& config, const config::Source& source, store::Database& database);
  ~SourceView();

  const Catalog& catalog() const;

  // The judged runs, oldest first: of the source, or of the stream that a test is in.
  std::span<const RunKey> timeline(TestId test = no_test) const;
  RunRef run(RunKey key, TestId test = no_test);

  // Under whichever name the test had then.
  Result result(RunKey run, TestId test);
  std::string message(RunKey run, TestId test);

  TestSummary summary(TestId test);

  // For a test or a target.
  rules::Explanation explain(TestId test, size_t most_results = 60);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace regressbot::daemon
