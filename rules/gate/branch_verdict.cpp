#include "rules/gate/branch_verdict.h"

#include <algorithm>

#include <fmt/core.h>

#include "rules/numbers/streaks.h"
#include "rules/rule.h"

namespace regressbot::rules {
namespace {

// Why a finding is not the branch's doing, or "" if it is.
std::string excuse_for(Kind kind, const Finding& finding, const RuleContext& context, const OpenAlerts& own) {
  if (finding.series == no_test) {
    return {};
  }
  const bool failed_just_before = kind == Kind::failure && finding.evidence.recent.ends_with("FF");  // as in an outage
  if (finding.first_run->key != context.run->key || failed_just_before ||
      own.open_finding(kind, finding.series) != nullptr) {
    return fmt::format("it is {} without this branch too", kind == Kind::failure ? "failing" : to_string(kind));
  }
  const bool flakes = own.open_finding(Kind::flaky, finding.series) != nullptr ||
                      context.memory.tests[finding.series].failures.flukes >= flukes_of_a_known_flake;
  return kind == Kind::failure && flakes ? "it is known to be flaky" : "";
}

std::vector<Alert> costliest_first(OpenAlerts& grouped, TimePoint now) {
  std::vector<Alert> alerts;
  for (const Alert* alert : grouped.take_changes(now).alerts) {
    alerts.push_back(*alert);
  }
  std::ranges::stable_sort(alerts, std::greater(), &Alert::cost);
  return alerts;
}

}  // namespace

BranchVerdict judge_branch(std::span<const RuleContext> streams, const OpenAlerts& own) {
  const TimePoint now = streams.front().run->time;
  OpenAlerts alerts(streams.front().source.name);
  OpenAlerts set_aside(streams.front().source.name);
  for (const Kind kind : all_kinds) {
    std::vector<NewFinding> caused;
    std::vector<NewFinding> excused;
    for (const RuleContext& context : streams) {
      for (NewFinding& raised : rule_of(kind).raise(context)) {
        raised.finding.evidence.note = excuse_for(kind, raised.finding, context, own);
        if (raised.finding.evidence.note.empty()) {
          caused.push_back(std::move(raised));
        } else if (kind == Kind::failure) {
          raised.finding.evidence.reason.clear();
          excused.push_back(std::move(raised));
        }
      }
    }
    alerts.add(kind, std::move(caused), now);
    set_aside.add(kind, std::move(excused), now);
  }
  return {costliest_first(alerts, now), costliest_first(set_aside, now)};
}

}  // namespace regressbot::rules
