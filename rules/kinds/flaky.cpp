#include "rules/kinds/flaky.h"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/numbers/costs.h"
#include "rules/numbers/streaks.h"
#include "rules/rule.h"

namespace regressbot::rules {
namespace {

std::string flips_so_far(const TestState& state, const config::RuleSettings& settings, std::string_view span) {
  return fmt::format("failed and then passed, or needed a retry, {} {} {}",
                     count_of(state.flips_within(settings.flaky.window), "time"), span,
                     count_of(std::min<int>(settings.flaky.window, state.failures.chances), "run"));
}

// The run in which the oldest flip in the window began.
RunKey first_flaky_run(const RuleContext& context, TestId id, int window) {
  const uint64_t flips = context.memory.tests[id].flips << (64 - window) >> (64 - window);
  auto verdicts_left = static_cast<int>(std::bit_width(flips));
  RunKey first = context.run->key;
  const std::span<const RunKey> timeline = context.history.timeline();
  for (size_t end = timeline.size(); end > 0; --end) {
    const RunKey run = timeline[end - 1];
    const Result result = context.result_in(run, id);
    const bool counts = !result.cached && is_verdict(result.status);
    if (counts && verdicts_left-- <= 0 && result.status != Status::failed) {
      break;
    }
    first = counts ? run : first;
  }
  return first;
}

// A flake is raised in the run in which it passes again, so its error is in an earlier one.
std::string latest_error(const RuleContext& context, const Finding& finding) {
  std::string error = finding.evidence.error;
  const std::span<const RunKey> timeline = context.history.timeline();
  const size_t first = position_of(context.history, *finding.first_run);
  for (size_t end = timeline.size(); error.empty() && end > first; --end) {
    const Result result = context.result_in(timeline[end - 1], finding.series);
    if (result.status == Status::failed || result.status == Status::flaky) {
      return context.history.note(timeline[end - 1], result.test, &RunResults::messages);
    }
  }
  return error;
}

// From its latest statuses.
double cost_of_flaking(std::string_view recent) {
  const auto count = [&](char letter) { return static_cast<double>(std::ranges::count(recent, letter)); };
  return (cost_of_failing_test * count('F') + cost_of_retry * count('R')) /
         static_cast<double>(std::max<size_t>(recent.size(), 1));
}

std::vector<NewFinding> raise_flaky(const RuleContext& context) {
  if (context.is_one_off) {
    return {};
  }
  std::vector<NewFinding> raised;
  for (const TestId id : context.seen.flipped) {
    if (context.open_alerts.open_finding(Kind::flaky, id) != nullptr) {
      continue;
    }
    const TestState& state = context.memory.tests[id];
    const config::RuleSettings settings = context.settings_of(id);
    const int flips = state.flips_within(settings.flaky.window);
    if (!settings.flaky.enabled || flips < settings.flaky.flips || context.last_accepted(Kind::flaky, id)) {
      continue;
    }
    Finding finding = context.draft(id, first_flaky_run(context, id, settings.flaky.window));
    finding.evidence.reason = fmt::format("It {}.", flips_so_far(state, settings, "within"));
    finding.evidence.error = latest_error(context, finding);
    finding.cost = cost_of_flaking(finding.evidence.recent);
    raised.push_back({std::move(finding)});
  }
  return raised;
}

Review review_flaky(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  const TestState& state = context.memory.tests[finding.series];
  if (context.is_removed(finding.series, settings)) {
    return {Resolution::removed};
  }
  const bool is_steady = std::min(state.unflipped, state.passing) >= clean_stretch_needed(state, settings);
  return {is_steady ? Resolution::recovered : Resolution::none};
}

// The memory holds only the latest 64 verdicts, so this reads the history.
bool would_raise_flaky(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  TestState then;
  bool was_failing = false;
  for (const RunKey run : context.history.timeline().subspan(position_of(context.history, *finding.first_run))) {
    const Result result = context.result_in(run, finding.series);
    if (result.cached || !is_verdict(result.status)) {
      continue;
    }
    const bool flipped = result.status == Status::flaky || (was_failing && result.status == Status::passed);
    then.flips = then.flips << 1U | (flipped ? 1U : 0U);
    was_failing = result.status == Status::failed;
    if (then.flips_within(settings.flaky.window) >= settings.flaky.flips) {
      return true;
    }
  }
  return false;
}

void measure_flaking(const RuleContext& context, Finding& finding, const config::RuleSettings& /*settings*/) {
  // While it fails for good, that is the failure's cost.
  if (context.open_alerts.open_finding(Kind::failure, finding.series) == nullptr) {
    finding.evidence.recent = context.draft(finding.series, context.run->key).evidence.recent;
    finding.cost = cost_of_flaking(finding.evidence.recent);
  }
}

std::string explain_flaky(const RuleContext& context, TestId id, const config::RuleSettings& settings) {
  if (context.last_accepted(Kind::flaky, id)) {
    return "Its flaking was accepted.";
  }
  if (const TestState& state = context.memory.tests[id]; state.flips_within(settings.flaky.window) == 0) {
    return fmt::format("It has not flipped in its last {}.",
                       count_of(std::min<int>(settings.flaky.window, state.failures.chances), "run"));
  }
  return fmt::format("It {}; it takes {}.", flips_so_far(context.memory.tests[id], settings, "in its last"),
                     settings.flaky.flips);
}

}  // namespace

int clean_stretch_needed(const TestState& state, const config::RuleSettings& settings) {
  const int verdicts_while_flaking = std::max(state.failures.chances - state.unflipped, settings.flaky.window);
  const int flukes = std::max<int>(state.failures.flukes, settings.flaky.flips);
  return std::max(settings.flaky.recover, std::min(flips_expected * verdicts_while_flaking / flukes,
                                                   longest_clean_stretch * settings.flaky.recover));
}

template <>
Rule define_rule<Kind::flaky>() {
  return {raise_flaky, review_flaky, explain_flaky, would_raise_flaky, measure_flaking};
}

}  // namespace regressbot::rules
