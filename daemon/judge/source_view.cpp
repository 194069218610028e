#include "daemon/judge/source_view.h"

#include <algorithm>
#include <cmath>

#include "daemon/judge/source_history.h"

namespace regressbot::daemon {

struct SourceView::State {
  State(const config::Config& config, const config::Source& of, store::Database& in)
      : source(of), database(in), snapshot(in), history(config, of, in) {}

  StreamHistory& stream_of(TestId test) { return history.stream(history.catalog().stream_of(test)); }

  const config::Source& source;
  store::Database& database;
  store::Transaction snapshot;
  SourceHistory history;
};

SourceView::SourceView(const config::Config& config, const config::Source& source, store::Database& database)
    : state_(std::make_unique<State>(config, source, database)) {}

SourceView::~SourceView() = default;

const Catalog& SourceView::catalog() const { return state_->history.catalog(); }
std::span<const RunKey> SourceView::timeline(TestId test) const { return state_->stream_of(test).timeline(); }
RunRef SourceView::run(RunKey key, TestId test) { return state_->stream_of(test).run(key); }

Result SourceView::result(RunKey run, TestId test) {
  StreamHistory& stream = state_->stream_of(test);
  return rules::result_under_any_name(stream, stream.memory(), run, test);
}

std::string SourceView::message(RunKey run, TestId test) {
  const Result found = result(run, test);
  return found.is_present() ? state_->stream_of(test).note(run, found.test, &RunResults::messages) : "";
}

TestSummary SourceView::summary(TestId test) {
  const rules::Memory& memory = state_->stream_of(test).memory();
  const rules::TestState& state = memory.tests[test];
  const int verdicts = std::min<int>(state.failures.chances, 64);
  const bool is_timed = state.time.count > 0 && state.time.noise > 0 && !state.timed_as_group;
  return {.is_current = state.seen,
          .is_absent = state.absent > 0 || memory.tests[catalog().target_of(test)].absent > 0,
          .is_skipped = state.skipping > 0,
          .failing = state.failing,
          .flips = state.flips_within(verdicts),
          .verdicts = verdicts,
          .usual_seconds = is_timed ? std::optional<double>(std::exp(state.time.level)) : std::nullopt};
}

rules::Explanation SourceView::explain(TestId test, size_t most_results) {
  const std::string& name = state_->source.name;
  store::Alerts alerts(state_->database);
  std::vector<Alert> open;
  for (TestId id = test; id != no_test; id = catalog().parent_of(id)) {
    for (Alert& alert : alerts.open_on(name, id)) {
      alert.id = static_cast<AlertId>(open.size());  // a test and its target can be in one alert
      open.push_back(std::move(alert));
    }
  }
  const rules::OpenAlerts open_alerts(name, std::move(open));
  return rules::explain(state_->stream_of(test).rule_context(open_alerts), test, most_results);
}

}  // namespace regressbot::daemon
