#include "rules/explanation.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "rules/numbers/levels.h"
#include "rules/numbers/steps.h"
#include "rules/rule.h"
#include "rules/timing/slowdown.h"

namespace regressbot::rules {
namespace {

constexpr size_t most_runs_explained = 2000;  // bounds the search for the results of a test that seldom runs

std::optional<Baseline> baseline_of(const RuleContext& context, TestId id, const config::RuleSettings& settings,
                                    const RunRef& slower_since) {
  if (is_group(context, id)) {
    return std::nullopt;
  }
  const Series series =
      slower_since ? load_series(context, id, recovery_window, {0, position_of(context.history, *slower_since)})
                   : SlowdownSearch(context, id, settings.slower).load(recovery_window);
  if (series.empty()) {
    return std::nullopt;
  }
  // From the seconds themselves: the rules take all very short times to be equal.
  Series exact = series;
  for (Sample& sample : exact) {
    sample.value = std::log(std::max(sample.seconds, 1e-12));
  }
  const Noise noise(PaceFit(exact).adjust(exact), {.least = least_noise_for(std::log(settings.slower.min_ratio))});
  const double seconds = std::exp(noise.level());
  return seconds < 1e-11 ? Baseline{.runs = series.size()} : Baseline{seconds, noise.spread(), series.size()};
}

RuleVerdict verdict_of(Kind kind, const RuleContext& context, TestId id, const config::RuleSettings& settings) {
  if (const Finding* open = context.open_alerts.open_finding(kind, id)) {
    return {kind, true,
            fmt::format("Raised in run {}, since run {}. {}", open->raised_run->id, open->first_run->id,
                        open->evidence.reason)};
  }
  if (!settings.is_enabled(kind)) {
    return {kind, false, "The rule is turned off here."};
  }
  return {kind, false, rule_of(kind).explain(context, id, settings)};
}

}  // namespace

double Baseline::low() const { return seconds * std::exp(-2 * noise); }
double Baseline::high() const { return seconds * std::exp(2 * noise); }

Explanation explain(const RuleContext& context, TestId id, size_t most_results) {
  Explanation explanation{.subject = context.subject_of(id)};
  const std::span<const RunKey> timeline = context.history.timeline();
  for (size_t back = 1;
       back <= std::min(timeline.size(), most_runs_explained) && explanation.results.size() < most_results; ++back) {
    const RunKey run = timeline[timeline.size() - back];
    if (const Result result = context.result_in(run, id); result.is_present()) {
      explanation.results.push_back({context.history.run(run), result});
    }
  }
  std::ranges::reverse(explanation.results);
  const config::RuleSettings settings = context.settings_of(id);
  const Finding* slower = context.open_alerts.open_finding(Kind::slower, id);
  explanation.slower_since = slower != nullptr ? slower->first_run : nullptr;
  explanation.baseline = baseline_of(context, id, settings, explanation.slower_since);
  explanation.settings = context.rulebook.explain(context.source.name, explanation.subject);
  for (const Kind kind : all_kinds) {
    if (rule_of(kind).explain != nullptr) {
      explanation.verdicts.push_back(verdict_of(kind, context, id, settings));
    }
  }
  return explanation;
}

}  // namespace regressbot::rules
