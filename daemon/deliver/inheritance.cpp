#include "daemon/deliver/inheritance.h"

#include <algorithm>

#include "daemon/judge/source_view.h"
#include "store/runs.h"

namespace regressbot::daemon {
namespace {

constexpr Duration inheritance_lifetime = std::chrono::days(30);

// Passes in a row, up to `enough`. As in the rules, a run that skips the test or lacks it says nothing.
int latest_passes(SourceView& view, TestId test, int enough) {
  int passes = 0;
  const std::span<const RunKey> timeline = view.timeline(test);
  for (size_t i = timeline.size(); i > 0 && passes < enough; --i) {
    const Status status = view.result(timeline[i - 1], test).status;
    if (status == Status::failed) {
      break;
    }
    passes += has_passed(status) ? 1 : 0;
  }
  return passes;
}

}  // namespace

std::optional<Alert> inherited_failures(const DeliveryContext& context, const std::string& source_name, TimePoint now) {
  const auto source = std::ranges::find(context.config.sources, source_name, &config::Source::name);
  const std::optional<store::StoredRun> first = store::Runs(context.database, source_name).find(RunKey{1});
  if (source == context.config.sources.end() || !first || first->stage != store::Stage::judged ||
      first->info.failed == 0 || now - first->arrived_at > inheritance_lifetime) {
    return std::nullopt;
  }
  SourceView view(context.config, *source, context.database);
  Alert alert{.source = source_name, .kind = Kind::failure};
  for (const TestId test : view.catalog().ids()) {
    if (view.result(first->info.key, test).status != Status::failed) {
      continue;
    }
    Finding& finding = alert.findings.emplace_back(Finding{.subject = view.catalog().subject_of(test)});
    const int recover = context.config.rules.settings_for(source_name, finding.subject).failure.recover;
    if (latest_passes(view, test, recover) == recover) {
      finding.resolution = Resolution::recovered;
      finding.resolved_run = view.run(view.timeline(test).back(), test);
    }
  }
  return context.audience.view_of(std::move(alert));
}

}  // namespace regressbot::daemon
