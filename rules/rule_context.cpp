#include "rules/rule_context.h"

#include <algorithm>

#include <fmt/core.h>

namespace regressbot::rules {
namespace {

constexpr int most_former_names = 4;
constexpr size_t strip_length = 20;
constexpr size_t furthest_look_back = 200;  // runs; a selective source may leave a test out of most

// Tries `find` on the test's id and then on its former ones, until it says yes.
template <typename Find>
void under_each_name(const Memory& memory, TestId id, Find find) {
  for (int tried = 0; !find(id) && tried < most_former_names; ++tried) {
    const auto former = memory.former_ids.find(id);
    if (former == memory.former_ids.end()) {
      return;
    }
    id = former->second;
  }
}

}  // namespace

Result result_under_any_name(History& history, const Memory& memory, RunKey run, TestId id) {
  Result result;
  under_each_name(memory, id, [&](TestId name) { return (result = history.result(run, name)).is_present(); });
  return result;
}

Subject RuleContext::subject_of(TestId id) const { return id == no_test ? Subject{} : catalog.subject_of(id); }

Result RuleContext::result_in(RunKey past, TestId id) const { return result_under_any_name(history, memory, past, id); }

Finding RuleContext::draft(TestId id, RunKey first_run) const {
  Finding finding{.subject = subject_of(id), .first_run = history.run(first_run), .raised_run = run, .series = id};
  const std::span<const RunKey> timeline = history.timeline();
  const size_t first = position_of(history, *finding.first_run);
  finding.last_good_run = first > 0 ? history.run(timeline[first - 1]) : nullptr;
  if (!finding.subject.target) {
    return finding;
  }
  finding.evidence.error = find_note(results.messages, id);
  finding.evidence.url = find_note(results.links, catalog.target_of(id));
  for (size_t at = first; at > 0 && first - at < furthest_look_back; --at) {
    if (has_passed(result_in(timeline[at - 1], id).status)) {
      finding.last_good_run = history.run(timeline[at - 1]);
      break;
    }
  }
  std::string& strip = finding.evidence.recent;
  const bool is_absent = !history.result(run->key, id).is_present();
  for (size_t at = timeline.size(); at > 0 && strip.size() < strip_length && timeline.size() - at < furthest_look_back;
       --at) {
    if (const Result result = result_in(timeline[at - 1], id); result.is_present() || (is_absent && at > first)) {
      strip += letter_of(result);
    }
  }
  std::ranges::reverse(strip);
  return finding;
}

std::optional<Finding> RuleContext::last_accepted(Kind kind, TestId id) const {
  std::optional<Finding> accepted;
  under_each_name(memory, id, [&](TestId name) { return (accepted = history.last_accepted(kind, name)).has_value(); });
  return accepted;
}

bool RuleContext::was_accepted(Kind kind, TestId id, RunKey first_run) const {
  const std::optional<Finding> accepted = last_accepted(kind, id);
  return accepted && accepted->first_run && accepted->first_run->key == first_run;
}

bool RuleContext::is_removed(TestId id, const config::RuleSettings& settings) const {
  const auto is_gone = [&](const TestState& state) {
    return state.absent >= std::max(settings.missing.confirm, state.absences.streak_needed());
  };
  // An id that is no longer seen handed its state to a new name.
  return !memory.tests[id].seen || is_gone(memory.tests[id]) || is_gone(memory.tests[catalog.target_of(id)]);
}

Review review_if_disabled(Kind kind, const config::RuleSettings& settings) {
  if (settings.is_enabled(kind)) {
    return {};
  }
  return {Resolution::disabled, fmt::format("the {} rule was turned off", to_string(kind))};
}

OpenAlerts::Changes apply_rules(const RuleContext& context, OpenAlerts& open_alerts, TimePoint now) {
  for (const Rename& rename : open_alerts.alerts().empty() ? std::span<const Rename>() : context.seen.renames) {
    open_alerts.rename(rename.from, rename.to, context.subject_of(rename.to));
  }
  open_alerts.review(context.run, [&](const Alert& alert, const Finding& finding) {
    const config::RuleSettings settings = context.rulebook.settings_for(context.source.name, finding.subject);
    if (!settings.is_enabled(alert.kind)) {
      return review_if_disabled(alert.kind, settings);
    }
    const bool run_says_nothing = context.seen.outage == Outage::begins || !context.run->breakage.empty();
    const bool is_about_tests = alert.kind != Kind::outage && alert.kind != Kind::stale;
    return run_says_nothing && is_about_tests
               ? Review{}
               : all_rules.at(static_cast<size_t>(alert.kind))->review(context, finding, settings);
  });
  if (context.history.timeline().size() > 1) {
    for (const Rule* rule : all_rules) {
      open_alerts.add(rule->kind, rule->raise(context), now);
    }
  }
  return open_alerts.take_changes(now);
}

}  // namespace regressbot::rules
