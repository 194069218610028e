#include <fmt/core.h>

#include "core/text.h"
#include "rules/hearing.h"

namespace regressbot::rules {
namespace {

constexpr double cost_of_skipped_test = 2;

int skips_needed(const Hearing& hearing, const TestState& state, const config::RuleSettings& settings) {
  return hearing.is_one_off ? 1 : settings.skipped.confirm.value_or(state.skips.streak_needed());
}

bool ran_in_baseline(const Hearing& hearing, TestId id) {
  if (!hearing.pinned) {
    return hearing.memory.tests[id].has_run;
  }
  const Status status = hearing.result_in(hearing.pinned->key, id).status;
  return has_passed(status) || status == Status::failed;
}

std::vector<NewFinding> raise_skips(const Hearing& hearing) {
  std::vector<NewFinding> raised;
  for (const TestId id : hearing.seen.skipped) {
    if (hearing.book.open_finding(Kind::skipped, id) != nullptr || !ran_in_baseline(hearing, id)) {
      continue;
    }
    const TestState& state = hearing.memory.tests[id];
    const config::RuleSettings settings = hearing.settings_of(id);
    if (!settings.skipped.enabled || state.skipping < skips_needed(hearing, state, settings) ||
        hearing.was_accepted(Kind::skipped, id, state.away_since)) {
      continue;
    }
    Finding finding = hearing.draft(id, state.away_since);
    finding.evidence.reason =
        fmt::format("It {}, and has now been skipped in {}.", state.failing > 0 ? "was failing" : "used to run",
                    count_of(state.skipping, "run"));
    finding.cost = cost_of_skipped_test;
    raised.push_back({std::move(finding)});
  }
  return raised;
}

Review review_skip(const Hearing& hearing, const Finding& finding, const config::RuleSettings& settings) {
  if (hearing.is_removed(finding.series, settings)) {
    return {Resolution::removed};
  }
  return {hearing.memory.tests[finding.series].skipping == 0 ? Resolution::recovered : Resolution::none};
}

std::string explain_skip(const Hearing& hearing, TestId id, const config::RuleSettings& settings) {
  const TestState& state = hearing.memory.tests[id];
  if (state.skipping == 0) {
    return "It is not skipped.";
  }
  if (!ran_in_baseline(hearing, id)) {
    return hearing.pinned ? "It did not run in the pinned run either." : "It has never run, so nothing got worse.";
  }
  if (hearing.was_accepted(Kind::skipped, id, state.away_since)) {
    return "It is skipped, and that was accepted.";
  }
  return fmt::format("Skipped in {}, and it takes {}{}.", count_of(state.skipping, "run"),
                     skips_needed(hearing, state, settings),
                     settings.skipped.confirm ? "" : ": it has been skipped now and then before");
}

}  // namespace

const Rule skipped_rule{Kind::skipped, raise_skips, review_skip, explain_skip};

}  // namespace regressbot::rules
