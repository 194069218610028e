#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/alerts/causes.h"
#include "rules/rule_context.h"

namespace regressbot::rules {
namespace {

constexpr double cost_of_outage = 100;
constexpr size_t errors_sampled = 1000;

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

std::vector<NewFinding> raise_outage(const RuleContext& context) {
  if (context.seen.outage != Outage::begins || context.open_alerts.open_finding(Kind::outage, no_test) != nullptr ||
      !context.settings_of(no_test).outage.enabled) {
    return {};
  }
  Finding finding = context.draft(no_test, context.run->key);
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

Review review_outage(const RuleContext& context, const Finding& /*finding*/, const config::RuleSettings& settings) {
  const auto shows_life = [](const Result& result) { return has_passed(result.status); };
  if (context.seen.outage == Outage::none && std::ranges::any_of(context.results.results, shows_life)) {
    return {Resolution::recovered};
  }
  if (context.seen.outage == Outage::repeats && settings.failure.enabled) {
    return {Resolution::superseded, "it happened again, so it is now told as a failure"};
  }
  return {};
}

}  // namespace

const Rule outage_rule{Kind::outage, raise_outage, review_outage, nullptr};

}  // namespace regressbot::rules
