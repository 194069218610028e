#pragma once

#include <string>
#include <vector>

#include "config/config.h"
#include "core/model/catalog.h"
#include "rules/alerts/open_alerts.h"
#include "rules/history.h"
#include "rules/observe/memory.h"
#include "rules/observe/observation.h"

namespace regressbot::rules {

// All that a rule may look at: a source just after its latest run was observed.
struct RuleContext {
  const config::Source& source;
  const config::Rulebook& rulebook;
  const ObserveSettings& loosest;
  const Catalog& catalog;
  const Memory& memory;
  History& history;
  const OpenAlerts& open_alerts;
  RunRef run;
  const RunResults& results;
  const Observation& seen;
  RunRef pinned;            // the source's pinned baseline, if it has one and that run is here
  bool is_one_off = false;  // no later run will come to confirm anything, as in `compare`

  // `no_test` stands for the source.
  Subject subject_of(TestId id) const;
  config::RuleSettings settings_of(TestId id) const { return rulebook.settings_for(source.name, subject_of(id)); }

  // The test's result in that run, under whichever name it had then.
  Result result_in(RunKey past, TestId id) const;

  // A finding raised now, with its runs, its recent statuses, and this run's message and link.
  Finding draft(TestId id, RunKey first_run) const;

  // Under whichever name the test had then.
  std::optional<Finding> last_accepted(Kind kind, TestId id) const;

  // Whether a person accepted this very episode, which must then not be raised again.
  bool was_accepted(Kind kind, TestId id, RunKey first_run) const;

  // Whether the test or its target has been absent for long enough to call it gone.
  bool is_removed(TestId id, const config::RuleSettings& settings) const;
};

// Whether the test ran to an end, as a skipped or unknown one did not.
inline bool is_verdict(Status status) { return has_passed(status) || status == Status::failed; }

Result result_under_any_name(History& history, const Memory& memory, RunKey run, TestId id);

// One kind of finding.
struct Rule {
  Kind kind;

  // The findings that this run raises.
  std::vector<NewFinding> (*raise)(const RuleContext&);

  // Whether this run ends an open finding. The rule is known to be enabled for it.
  Review (*review)(const RuleContext&, const Finding&, const config::RuleSettings&);

  // Why the test has no open finding of this kind, in a sentence. Null for a rule that never speaks of one test.
  std::string (*explain)(const RuleContext&, TestId, const config::RuleSettings&);
};

extern const Rule failure_rule;
extern const Rule flaky_rule;
extern const Rule skipped_rule;
extern const Rule missing_rule;
extern const Rule slower_rule;
extern const Rule outage_rule;
extern const Rule stale_rule;

// In the order of `Kind`.
inline constexpr std::array all_rules{&failure_rule, &flaky_rule,  &skipped_rule, &missing_rule,
                                      &slower_rule,  &outage_rule, &stale_rule};

// Applies every rule to the context's run. `open_alerts` is the context's own.
OpenAlerts::Changes apply_rules(const RuleContext& context, OpenAlerts& open_alerts, TimePoint now);

// Resolves the findings whose rule is now off for them.
Review review_if_disabled(Kind kind, const config::RuleSettings& settings);

}  // namespace regressbot::rules
