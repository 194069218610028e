#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/alerts/causes.h"
#include "rules/numbers/costs.h"
#include "rules/rule.h"

namespace regressbot::rules {
namespace {

constexpr size_t errors_sampled = 1000;  // enough to find the commonest, however many tests failed

std::string commonest_error(const RuleContext& context) {
  const std::vector<TestId>& failing = context.seen.failing;
  std::unordered_map<std::string, int> counts;
  std::string_view commonest;
  int most = 0;
  for (size_t i = 0; i < failing.size(); i += 1 + failing.size() / errors_sampled) {
    const std::string_view error = find_note(context.results.messages, failing[i]);
    if (const int count = error.empty() ? 0 : ++counts[error_signature(error)]; count > most) {
      most = count;
      commonest = error;
    }
  }
  return std::string(commonest);
}

// A run is judged again when one before it arrives late, and may then look like the start of what is already known.
bool is_known_trouble(const RuleContext& context) {
  const std::span<const RunKey> timeline = context.history.timeline();
  const RunKey run_before = timeline.size() > 1 ? timeline[timeline.size() - 2] : RunKey::none;
  const auto is_told = [&](TestId id) {
    return context.open_alerts.open_finding(Kind::failure, id) != nullptr ||
           (id != no_test && context.was_accepted(Kind::failure, id, context.memory.tests[id].last_pass));
  };
  return context.open_alerts.open_finding(Kind::outage, context.stream) != nullptr ||
         context.was_accepted(Kind::outage, context.stream, run_before) || is_told(context.stream) ||
         (!context.seen.failing.empty() && std::ranges::all_of(context.seen.failing, is_told));
}

std::vector<NewFinding> raise_outage(const RuleContext& context) {
  if (context.seen.outage != Outage::begins || !context.settings_of(context.stream).outage.enabled ||
      is_known_trouble(context)) {
    return {};
  }
  Finding finding = context.draft(context.stream, context.run->key);
  if (context.run->breakage.empty()) {
    finding.evidence = {.headline = fmt::format("{} failed at once", count_of(context.seen.failing.size(), "test")),
                        .reason = fmt::format("So many of its usual {} point to the machines or a shared dependency. "
                                              "No test is blamed unless it happens again in the next run.",
                                              count_of(context.seen.usual_tests, "test")),
                        .error = commonest_error(context)};
  } else {
    finding.evidence = {.headline = "the run broke",
                        .reason = "It failed without giving test results.",
                        .error = context.run->breakage};
  }
  finding.cost = cost_of_outage;
  return {{std::move(finding)}};
}

// A run that passes without the tests which the outage hit, as a selective one may, does not show that it is over.
bool shows_recovery(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  if (context.stream == whole_source || !finding.first_run->breakage.empty()) {
    return true;
  }
  const auto is_still_down = [&](TestId id, const TestState& state) {
    return state.failed_in_outage && state.failing == 0 && !context.is_removed(id, settings);
  };
  return std::ranges::any_of(context.results.results, has_passed, &Result::status) &&
         std::ssize(context.memory.tests.ids_where(is_still_down)) < context.observe_settings.outage_tests;
}

Review review_outage(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  if (context.seen.outage == Outage::none && shows_recovery(context, finding, settings)) {
    return {Resolution::recovered};
  }
  if (context.seen.outage == Outage::repeats && settings.failure.enabled) {
    return {Resolution::superseded, "it happened again, so it is now told as a failure"};
  }
  return {};
}

}  // namespace

template <>
Rule define_rule<Kind::outage>() {
  return {raise_outage, review_outage, nullptr};
}

}  // namespace regressbot::rules
