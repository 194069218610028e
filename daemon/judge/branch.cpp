#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "daemon/judge/judge.h"
#include "daemon/judge/source_history.h"
#include "daemon/judge/stored_alerts.h"
#include "rules/intake.h"

namespace regressbot::daemon {
namespace {

// One fluke in a long record is not enough to excuse a test.
constexpr int flukes_of_a_known_flake = 2;

// Why the source itself answers for a finding on its branch, or "".
std::string excuse_for(Kind kind, const Finding& finding, const rules::OpenAlerts& own, const rules::Memory& memory,
                       RunKey branch_run) {
  if (finding.series == no_test) {
    return {};
  }
  const bool failed_just_before = kind == Kind::failure && finding.evidence.recent.ends_with("FF");  // as in an outage
  if (finding.first_run->key != branch_run || failed_just_before || own.open_finding(kind, finding.series) != nullptr) {
    return fmt::format("it is {} without this branch too", kind == Kind::failure ? "failing" : to_string(kind));
  }
  const bool flakes = own.open_finding(Kind::flaky, finding.series) != nullptr ||
                      memory.tests[finding.series].failures.flukes >= flukes_of_a_known_flake;
  return kind == Kind::failure && flakes ? "it is known to be flaky" : "";
}

std::vector<Alert> group_into_alerts(const std::string& source, std::map<Kind, std::vector<rules::NewFinding>> findings,
                                     TimePoint now) {
  rules::OpenAlerts open_alerts(source, {}, {});
  for (auto& [kind, of_kind] : findings) {
    open_alerts.add(kind, std::move(of_kind), now);
  }
  std::vector<Alert> alerts;
  for (const Alert* alert : open_alerts.take_changes(now).alerts) {
    alerts.push_back(*alert);
  }
  std::ranges::stable_sort(alerts, std::greater(), &Alert::cost);
  return alerts;
}

}  // namespace

BranchVerdict Judge::try_branch(const config::Source& source, Run run) {
  rules::require_results(run, config_.limits);
  const store::Transaction moment(database_, store::Transaction::Mode::read);
  SourceHistory history(config_, source, database_);
  const rules::OpenAlerts own = load_open_alerts(database_, source.name);

  RunInfo info = rules::describe_run(run);
  info.key = static_cast<RunKey>(UINT32_MAX);
  info.id = run.id.empty() ? run.branch : run.id;
  info.time = run.time.value_or(clock_.now());
  RunResults results = rules::index_report(std::move(run.report), history.catalog(), source.rewrites);
  for (Result& result : results.results) {
    // One part of a run says nothing about the tests of the other parts.
    result.incomplete = result.incomplete || (!run.part.empty() && !run.part.starts_with('@'));
  }
  rules::count_results(info, results, history.catalog());
  const rules::Observation seen = history.append(std::make_shared<const RunInfo>(info), results, true);

  const rules::OpenAlerts blank(source.name, {}, {});
  rules::RuleContext context = history.rule_context(blank, results, seen);
  context.is_one_off = true;
  std::map<Kind, std::vector<rules::NewFinding>> caused;
  std::map<Kind, std::vector<rules::NewFinding>> excused;
  for (const rules::Rule* rule : rules::all_rules) {
    for (rules::NewFinding& raised : rule->raise(context)) {
      raised.finding.evidence.note = excuse_for(rule->kind, raised.finding, own, context.memory, info.key);
      if (raised.finding.evidence.note.empty()) {
        caused[rule->kind].push_back(std::move(raised));
      } else if (rule->kind == Kind::failure) {
        raised.finding.evidence.reason.clear();
        excused[rule->kind].push_back(std::move(raised));
      }
    }
  }
  return {group_into_alerts(source.name, std::move(caused), info.time),
          group_into_alerts(source.name, std::move(excused), info.time)};
}

}  // namespace regressbot::daemon
