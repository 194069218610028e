#include "rules/rule.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include <fmt/core.h>

namespace regressbot::rules {
namespace {

template <size_t... Index>
std::array<Rule, sizeof...(Index)> define_rules(std::index_sequence<Index...> /*kinds*/) {
  return {define_rule<all_kinds[Index]>()...};
}

void follow_renamed_tests(const RuleContext& context, OpenAlerts& open_alerts) {
  if (open_alerts.alerts().empty()) {
    return;
  }
  if (context.past_changed) {
    for (const auto& [to, from] : context.memory.former_ids) {
      if (context.memory.tests[to].seen && !context.memory.tests[from].seen) {
        open_alerts.rename(from, to, context.subject_of(to));
      }
    }
  }
  for (const Rename& rename : context.seen.renames) {
    open_alerts.rename(rename.from, rename.to, context.subject_of(rename.to));
  }
}

Review review_in(const RuleContext& context, Kind kind, const Finding& finding) {
  const config::RuleSettings settings = context.rulebook.settings_for(context.source.name, finding.subject);
  if (!settings.is_enabled(kind)) {
    return review_if_disabled(kind, settings);
  }
  const bool run_says_nothing = context.seen.outage == Outage::begins || !context.run->breakage.empty();
  return run_says_nothing && traits_of(kind).is_about_tests ? Review{}
                                                            : rule_of(kind).review(context, finding, settings);
}

}  // namespace

const Rule& rule_of(Kind kind) {
  static const std::array rules = define_rules(std::make_index_sequence<all_kinds.size()>());
  return rules.at(static_cast<size_t>(kind));
}

Review review_if_disabled(Kind kind, const config::RuleSettings& settings) {
  if (settings.is_enabled(kind)) {
    return {};
  }
  return {Resolution::disabled, fmt::format("the {} rule was turned off", to_string(kind))};
}

OpenAlerts::Changes apply_rules(std::span<const RuleContext> streams, OpenAlerts& open_alerts, TimePoint now) {
  for (const RuleContext& context : streams) {
    follow_renamed_tests(context, open_alerts);
  }
  // A finding is reviewed by its own stream alone, so one variant never ends another's trouble.
  const auto context_of = [&](const Finding& finding) {
    return std::ranges::find(streams, streams.front().catalog.stream_of(finding.series), &RuleContext::stream);
  };
  open_alerts.review(
      [&](const Alert& alert, const Finding& finding) {
        const auto context = context_of(finding);
        return context == streams.end() ? Review{} : review_in(*context, alert.kind, finding);
      },
      [&](const Finding& finding) { return context_of(finding)->run; });
  for (const Kind kind : all_kinds) {
    std::vector<NewFinding> raised;
    for (const RuleContext& context : streams) {
      if (context.history.timeline().size() > 1 && !is_inherited(context.results)) {
        std::ranges::move(rule_of(kind).raise(context), std::back_inserter(raised));
      }
    }
    open_alerts.add(kind, std::move(raised), now);
  }
  return open_alerts.take_changes(now);
}

}  // namespace regressbot::rules
