#include "rules/tuning.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "core/text.h"
#include "rules/alerts/titles.h"
#include "rules/numbers/streaks.h"

namespace regressbot::rules {
namespace {

using FindingsByKind = std::map<Kind, std::vector<const Finding*>>;

int64_t place_of_run(const RunRef& run) { return run ? static_cast<int64_t>(run->key) : INT32_MAX; }
int runs_open(const Finding& finding) {
  return static_cast<int>(place_of_run(finding.resolved_run) - place_of_run(finding.first_run));
}

std::map<Subject, FindingsByKind> by_subject(std::span<const Alert> alerts) {
  std::map<Subject, FindingsByKind> all;
  for (const Alert& alert : alerts) {
    for (const Finding& finding : alert.findings) {
      all[finding.subject][alert.kind].push_back(&finding);
    }
  }
  return all;
}

bool has_counterpart(const Finding& finding, const std::vector<const Finding*>& others) {
  return std::ranges::any_of(others, [&](const Finding* other) {
    return place_of_run(other->first_run) == place_of_run(finding.first_run) ||
           (place_of_run(other->first_run) < place_of_run(finding.resolved_run) &&
            place_of_run(finding.first_run) < place_of_run(other->resolved_run));
  });
}

size_t count_findings(const FindingsByKind& findings) {
  size_t count = 0;
  for (const auto& [kind, of_kind] : findings) {
    count += of_kind.size();
  }
  return count;
}

bool cleared_by_itself(Kind kind, const Finding& finding) {
  const int longest = kind == Kind::slower ? longest_passing_slowdown : longest_passing_trouble;
  return finding.resolution == Resolution::recovered && (kind == Kind::flaky || runs_open(finding) <= longest);
}

struct Remedy {
  std::string setting;
  std::string why;
};

// The mildest setting that would have kept quiet about all of `noise`.
std::optional<Remedy> remedy_for(Kind kind, const std::vector<const Finding*>& noise,
                                 const config::RuleSettings& settings) {
  int longest = 0;
  double highest = 1;
  for (const Finding* finding : noise) {
    const double before = finding->evidence.before_seconds.value_or(0);
    longest = std::max(longest, runs_open(*finding));
    highest = std::max(highest, before > 0 ? finding->evidence.after_seconds.value_or(0) / before : 1);
  }
  const bool is_about_time = traits_of(kind).is_about_time;
  const int runs_to_recover = kind == Kind::failure ? settings.failure.recover : 1;
  const int longest_once = is_about_time ? longest_passing_slowdown / 2 : longest_single_fluke + runs_to_recover - 1;
  if (noise.size() < 2 && (longest > longest_once || kind == Kind::flaky)) {
    return std::nullopt;
  }
  const std::string times = noise.size() == 1 ? "once" : count_of(noise.size(), "time");
  const auto longer_confirm = [&](std::string_view what_it_did) {
    const int streak = kind == Kind::failure ? std::max(longest - runs_to_recover + 1, 1) : longest;
    return Remedy{fmt::format("{}.confirm = {}", to_string(kind), streak + 1),
                  fmt::format("{} {} for at most {}", what_it_did, times, count_of(streak, "run"))};
  };
  switch (kind) {
    case Kind::failure:
      return longer_confirm("failed");
    case Kind::skipped:
      return longer_confirm("was skipped");
    case Kind::missing:
      return longer_confirm("went missing");
    case Kind::slower:
      return Remedy{fmt::format("slower.min_ratio = {:.1f}",
                                std::min(std::ceil(highest * (suggested_ratio_margin * 10)) / 10, 1000.0)),
                    fmt::format("slowed {} by up to {} and came back", times, format_ratio(highest))};
    case Kind::flaky:
      return Remedy{"flaky.enabled = false", fmt::format("was called flaky {}", times)};
    default:
      return std::nullopt;  // a rule need not have a remedy
  }
}

std::optional<Suggestion> suggest_for(const std::string& source, const Subject& subject, const FindingsByKind& findings,
                                      const config::RuleSettings& settings) {
  const auto match = [](std::string_view key, const std::string& name) {
    return fmt::format("{} = {}\n", key, config::toml_string(glob_escape(name)));
  };
  std::string toml = "[[override]]\n" + (source.empty() ? "" : match("source", source)) +
                     (subject.variant.empty() ? "" : match("variant", subject.variant)) +
                     (subject.target->empty() ? "" : match("target", *subject.target)) + match("test", *subject.test);
  std::vector<std::string> reasons;
  for (const auto& [kind, of_kind] : findings) {
    std::vector<const Finding*> noise = of_kind;
    std::erase_if(noise, [that = kind](const Finding* finding) { return !cleared_by_itself(that, *finding); });
    if (const std::optional<Remedy> remedy = noise.empty() ? std::nullopt : remedy_for(kind, noise, settings)) {
      toml += remedy->setting + "\n";
      reasons.push_back(remedy->why);
    }
  }
  if (reasons.empty()) {
    return std::nullopt;
  }
  return Suggestion{.source = source,
                    .subject = subject,
                    .toml = toml,
                    .why = join(reasons, ", and "),
                    .findings_before = count_findings(findings)};
}

}  // namespace

std::vector<Alert> alerts_not_in(std::span<const Alert> these, std::span<const Alert> others) {
  std::map<Subject, FindingsByKind> theirs = by_subject(others);
  std::vector<Alert> only_here;
  for (Alert alert : these) {
    if (std::erase_if(alert.findings,
                      [&](const Finding& f) { return has_counterpart(f, theirs[f.subject][alert.kind]); }) > 0 &&
        !alert.findings.empty()) {
      alert.title = title_of(alert);
    }
    if (!alert.findings.empty()) {
      only_here.push_back(std::move(alert));
    }
  }
  return only_here;
}

std::vector<Suggestion> suggest_overrides(const std::string& source, const config::Rulebook& rulebook,
                                          const std::function<std::vector<Alert>(const config::Rulebook&)>& replay) {
  const std::vector<Alert> raised = replay(rulebook);
  const std::map<Subject, FindingsByKind> before = by_subject(raised);
  std::vector<Suggestion> suggestions;
  config::Rulebook tuned = rulebook;
  for (const auto& [subject, findings] : before) {
    if (auto suggestion = subject.test ? suggest_for(source, subject, findings, rulebook.settings_for(source, subject))
                                       : std::nullopt) {
      tuned.add_override(config::Table::parse(suggestion->toml, "suggestion").tables("override").front());
      suggestions.push_back(std::move(*suggestion));
    }
  }
  if (suggestions.empty()) {
    return {};
  }
  // Each override touches one test, so one replay shows the effect of each.
  const std::vector<Alert> raised_when_tuned = replay(tuned);
  std::map<Subject, FindingsByKind> after = by_subject(raised_when_tuned);
  for (Suggestion& suggestion : suggestions) {
    FindingsByKind& left = after[suggestion.subject];
    suggestion.findings_after = count_findings(left);
    for (const auto& [kind, of_kind] : before.at(suggestion.subject)) {
      for (const Finding* finding : of_kind) {
        suggestion.lasting_lost += cleared_by_itself(kind, *finding) || has_counterpart(*finding, left[kind]) ? 0 : 1;
      }
    }
  }
  std::erase_if(suggestions, [](const Suggestion& s) { return s.findings_after >= s.findings_before; });
  std::ranges::stable_sort(suggestions, std::greater(),
                           [](const Suggestion& s) { return s.findings_before - s.findings_after; });
  return suggestions;
}

}  // namespace regressbot::rules
