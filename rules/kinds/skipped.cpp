#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/numbers/costs.h"
#include "rules/numbers/streaks.h"
#include "rules/rule.h"

namespace regressbot::rules {
namespace {

int skips_needed(const RuleContext& context, const TestState& state, const config::RuleSettings& settings) {
  const Memory::Totals& totals = context.memory.totals;
  const int learned =
      std::max(state.skips.streak_needed(), totals.skips.has_had_lapses(totals.runs) ? skips_after_a_lapse : 1);
  return context.is_one_off ? 1 : settings.skipped.confirm.value_or(learned);
}

// Why it takes more than one skip.
std::string why_patient(const TestState& state, const config::RuleSettings& settings) {
  if (settings.skipped.confirm) {
    return fmt::format("skipped.confirm is {}", *settings.skipped.confirm);
  }
  return state.skips.flukes > 0 ? "it has been skipped now and then before"
                                : "shorter stretches have ended by themselves in this source";
}

bool passed_in_baseline(const RuleContext& context, TestId id) {
  return context.pinned ? has_passed(context.result_in(context.pinned->key, id).status)
                        : context.memory.tests[id].has_ever_passed();
}

std::vector<NewFinding> raise_skips(const RuleContext& context) {
  std::vector<NewFinding> raised;
  for (const TestId id : context.seen.skipped) {
    if (context.open_alerts.open_finding(Kind::skipped, id) != nullptr || !passed_in_baseline(context, id)) {
      continue;
    }
    const TestState& state = context.memory.tests[id];
    const config::RuleSettings settings = context.settings_of(id);
    const int needed = skips_needed(context, state, settings);
    if (!settings.skipped.enabled || state.skipping < needed ||
        context.was_accepted(Kind::skipped, id, state.skipping_after)) {
      continue;
    }
    Finding finding = context.draft(id, run_after(context.history, state.skipping_after));
    finding.evidence.reason =
        state.failing > 0 ? "It was failing, and no longer runs." : "It used to pass, and no longer runs.";
    if (needed > 1) {
      finding.evidence.reason += fmt::format(" {} skips in a row count: {}.", needed, why_patient(state, settings));
    }
    finding.cost = cost_of_skipped_test;
    raised.push_back({std::move(finding), true});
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

bool would_raise_skip(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  const TestState& state = context.memory.tests[finding.series];
  return state.skipping >= skips_needed(context, state, settings);
}

std::string explain_skip(const RuleContext& context, TestId id, const config::RuleSettings& settings) {
  const TestState& state = context.memory.tests[id];
  if (state.skipping == 0) {
    return "It is not skipped.";
  }
  if (!passed_in_baseline(context, id)) {
    return context.pinned ? "It did not pass in the pinned run either." : "It has never passed, so nothing got worse.";
  }
  if (context.was_accepted(Kind::skipped, id, state.skipping_after)) {
    return "It is skipped, and that was accepted.";
  }
  return fmt::format("Skipped in {}, and it takes {}: {}.", count_of(state.skipping, "run"),
                     skips_needed(context, state, settings), why_patient(state, settings));
}

}  // namespace

template <>
Rule define_rule<Kind::skipped>() {
  return {raise_skips, review_skip, explain_skip, would_raise_skip};
}

}  // namespace regressbot::rules
