#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/rule.h"
#include "rules/timing/slowdown.h"

namespace regressbot::rules {
namespace {

constexpr size_t seconds_shown = 20;  // the latest times that a finding carries for its chart

std::string describe_slowdown(const Slowdown& slowdown, const config::RuleSettings::Slower& settings) {
  const Shift& shift = slowdown.shift;
  const std::string runs = count_of(slowdown.series.size() - shift.start, "run");
  const std::string noise = fmt::format("its noise is ±{:.0f}%", 100 * shift.noise);
  const std::string evidence = fmt::format("evidence {:.1f}, needs {:g}", shift.evidence, settings.evidence);
  const std::string rise =
      fmt::format("{} above", format_seconds(std::max(slowdown.after_seconds - slowdown.before_seconds, 0.0)));
  switch (slowdown.shape) {
    case Slowdown::Shape::step:
      return fmt::format("For {} it has held {} the {} before; {} ({})", runs, rise, count_of(shift.start, "run"),
                         noise, evidence);
    case Slowdown::Shape::creep:
      return fmt::format("Over {} it has crept to {} where it was; {} ({})", runs, rise, noise, evidence);
    case Slowdown::Shape::from_pinned:
      return fmt::format("For {} it has held {} the pinned run; {}", runs, rise, noise);
    case Slowdown::Shape::one_run:
      return fmt::format("This one run is {} the baseline{}", rise, shift.noise > 0 ? "; " + noise : "");
  }
  return {};
}

Finding finding_of(const RuleContext& context, TestId id, const Slowdown& slowdown,
                   const config::RuleSettings::Slower& settings) {
  const std::span<const RunKey> timeline = context.history.timeline();
  const Series& series = slowdown.series;
  Finding finding = context.draft(id, timeline[series[slowdown.shift.start].position]);
  finding.last_good_run = context.history.run(timeline[series[slowdown.shift.start - 1].position]);
  Evidence& evidence = finding.evidence;
  evidence.reason = describe_slowdown(slowdown, settings) + ".";
  evidence.before_seconds = Elapsed(slowdown.before_seconds).seconds();
  evidence.after_seconds = Elapsed(slowdown.after_seconds).seconds();
  for (const Sample& sample : std::span(series).last(std::min(series.size(), seconds_shown))) {
    evidence.recent_seconds.push_back(Elapsed(sample.seconds).seconds());
  }
  finding.cost = (slowdown.after_seconds - slowdown.before_seconds) / 60;
  return finding;
}

// A single run has nothing to screen with, so every test that is long enough is a suspect.
std::vector<Suspect> suspects_of(const RuleContext& context) {
  if (!context.is_one_off && !context.pinned) {
    return context.seen.suspects;
  }
  std::vector<Suspect> all;
  const bool knows_paces = !context.is_one_off || context.history.timeline().size() > least_baseline;
  for (const GroupPace& pace : context.seen.pace) {
    if (knows_paces && pace.seconds > 0) {
      all.push_back({pace.group});
    }
  }
  for (const Result& result : context.results.results) {
    const double floor = context.observe_settings.min_delta_for(is_benchmark(context, result.test));
    if (result.is_timed() && result.time.seconds() >= floor) {
      all.push_back({result.test});
    }
  }
  return all;
}

std::vector<NewFinding> raise_slowdowns(const RuleContext& context) {
  std::vector<NewFinding> raised;
  Peers peers(context);
  for (const Suspect& suspect : suspects_of(context)) {
    const config::RuleSettings::Slower settings = context.settings_of(suspect.id).slower;
    if (!settings.enabled || (!raised.empty() && raised.back().finding.series == suspect.id)) {
      continue;
    }
    const SlowdownSearch search(context, suspect.id, settings);
    if (const auto slowdown = suspect.of_creep ? search.find_creep() : search.find(peers);
        slowdown && slowdown->is_worth_telling()) {
      Finding finding = finding_of(context, suspect.id, *slowdown, settings);
      const bool is_whole_variant = !finding.subject.target;
      raised.push_back({std::move(finding), is_whole_variant});
    }
  }
  return raised;
}

Review review_slowdown(const RuleContext& context, const Finding& finding, const config::RuleSettings& settings) {
  if (context.is_removed(finding.series, settings)) {
    return {Resolution::removed};
  }
  const bool has_recovered = SlowdownSearch(context, finding.series, settings.slower).has_recovered(finding);
  return {has_recovered ? Resolution::recovered : Resolution::none};
}

std::string explain_slowdown(const RuleContext& context, TestId id, const config::RuleSettings& settings) {
  const SlowdownSearch search(context, id, settings.slower);
  for (TestId group = context.catalog.parent_of(id); group != no_test; group = context.catalog.parent_of(group)) {
    if (const Finding* open = context.open_alerts.open_finding(Kind::slower, group)) {
      return fmt::format("It has no slow-down of its own, but {} has been slower since run {}.", name_of(open->subject),
                         open->first_run->id);
    }
  }
  const size_t needed = least_before_step + settings.slower.confirm;
  if (const size_t count = search.load(needed).size(); count < needed && !context.pinned) {
    return fmt::format("It has {} at its present level, and it takes {}.",
                       count_of(count, "timed pass", "timed passes"), needed);
  }
  Peers peers(context);
  const std::optional<Slowdown> slowdown = search.find(peers);
  if (!slowdown || slowdown->shift.size <= slowdown->shift.noise) {
    return fmt::format("Its time has not held a higher level for {}, once the machine's speed is taken out.",
                       count_of(settings.slower.confirm, "run"));
  }
  const std::string floors = fmt::format("{:g}× and {}", settings.slower.min_ratio,
                                         format_seconds(settings.slower.min_delta_for(is_benchmark(context, id))));
  return fmt::format("{}. {}", describe_slowdown(*slowdown, settings.slower),
                     !slowdown->is_large     ? fmt::format("That is not clearly past both floors, {}.", floors)
                     : !slowdown->is_certain ? "That could still be noise."
                                             : "The next run like these will raise it.");
}

}  // namespace

template <>
Rule define_rule<Kind::slower>() {
  return {raise_slowdowns, review_slowdown, explain_slowdown};
}

}  // namespace regressbot::rules
