#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/numbers/costs.h"
#include "rules/rule.h"

namespace regressbot::rules {
namespace {

int skips_needed(const RuleContext& context, const TestState& state, const config::RuleSettings& settings) {
  return context.is_one_off ? 1 : settings.skipped.confirm.value_or(state.skips.streak_needed());
}

bool ran_in_baseline(const RuleContext& context, TestId id) {
  if (!context.pinned) {
    return context.memory.tests[id].has_run;
  }
  return is_verdict(context.result_in(context.pinned->key, id).status);
}

std::vector<NewFinding> raise_skips(const RuleContext& context) {
  std::vector<NewFinding> raised;
  for (const TestId id : context.seen.skipped) {
    if (context.open_alerts.open_finding(Kind::skipped, id) != nullptr || !ran_in_baseline(context, id)) {
      continue;
    }
    const TestState& state = context.memory.tests[id];
    const config::RuleSettings settings = context.settings_of(id);
    if (!settings.skipped.enabled || state.skipping < skips_needed(context, state, settings) ||
        context.was_accepted(Kind::skipped, id, state.skipping_after)) {
      continue;
    }
    Finding finding = context.draft(id, run_after(context.history, state.skipping_after));
    finding.evidence.reason =
        fmt::format("It {}, and has now been skipped in {}.", state.failing > 0 ? "was failing" : "used to run",
                    count_of(state.skipping, "run"));
    finding.cost = cost_of_skipped_test;
    raised.push_back({std::move(finding)});
  }
  return raised;
}

Review review_skip(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  if (context.is_removed(finding.series, settings)) {
    return {Resolution::removed};
  }
  if (context.memory.tests[finding.series].skipping == 0) {
    return {Resolution::recovered};
  }
  return context.correct_start(finding, Status::skipped, context.memory.tests[finding.series].skipping_after);
}

std::string explain_skip(const RuleContext& context, TestId id, const config::RuleSettings& settings) {
  const TestState& state = context.memory.tests[id];
  if (state.skipping == 0) {
    return "It is not skipped.";
  }
  if (!ran_in_baseline(context, id)) {
    return context.pinned ? "It did not run in the pinned run either." : "It has never run, so nothing got worse.";
  }
  if (context.was_accepted(Kind::skipped, id, state.skipping_after)) {
    return "It is skipped, and that was accepted.";
  }
  return fmt::format("Skipped in {}, and it takes {}{}.", count_of(state.skipping, "run"),
                     skips_needed(context, state, settings),
                     settings.skipped.confirm ? "" : ": it has been skipped now and then before");
}

}  // namespace

template <>
Rule define_rule<Kind::skipped>() {
  return {raise_skips, review_skip, explain_skip};
}

}  // namespace regressbot::rules
