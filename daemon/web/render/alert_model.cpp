#include <algorithm>
#include <map>
#include <ranges>

#include "core/json.h"
#include "core/model/alert_json.h"
#include "daemon/leads/lead_reader.h"
#include "daemon/web/render/charts.h"
#include "daemon/web/render/models.h"
#include "daemon/web/render/picked_results.h"
#include "rules/alerts/muting.h"
#include "store/mutes.h"
#include "store/runs.h"

namespace regressbot::web {
namespace {

constexpr size_t findings_on_a_card = 3;
constexpr size_t results_in_a_strip = 14;

Json strip_of(std::string_view letters) {
  static const std::map<char, std::string_view> statuses{{'P', "passed"}, {'F', "failed"},  {'S', "skipped"},
                                                         {'R', "flaky"},  {'?', "unknown"}, {'-', "absent"}};
  Json strip = Json::array();
  for (const char letter : letters.substr(letters.size() - std::min(letters.size(), results_in_a_strip))) {
    strip.emplace_back()["status"] = statuses.at(letter);
  }
  return strip;
}

// A finding's evidence dates from when it was raised, so open findings also get their results in the newest runs.
void add_latest_results(Json& findings, store::Database& database, const Alert& alert) {
  std::vector<size_t> places;
  std::vector<TestId> tests;
  for (size_t place = 0; place < alert.findings.size(); ++place) {
    if (const Finding& finding = alert.findings[place]; finding.is_open() && finding.subject.target) {
      places.push_back(place);
      tests.push_back(finding.series);
    }
  }
  const store::Results stored(database, alert.source);
  const std::vector<store::StoredRun> runs = store::Runs(database, alert.source).newest(results_in_a_strip);
  for (const store::StoredRun& run : std::views::reverse(runs)) {
    const std::vector<Result> results = pick_results(stored, run.info.key, tests);
    for (size_t i = 0; i < places.size(); ++i) {
      findings[places[i]]["latest_results"].push_back(result_model(run.info, results[i]));
    }
  }
}

std::optional<Mute> mute_of(const RequestContext& context, std::span<const Mute> mutes, const Alert& alert,
                            const Finding& finding) {
  const config::RuleSettings settings = context.config().rules.settings_for(alert.source, finding.subject);
  return finding.is_open() ? rules::longest_mute(alert, finding, settings, mutes, context.now()) : std::nullopt;
}

}  // namespace

Json alert_model(RequestContext& context, const Alert& alert) {
  const std::vector<Mute> mutes = store::Mutes(context.database()).in_force(context.now());
  Json model = parse_json_or_null(alert_to_json(alert));
  Json& mute = model["mute"];
  if (const auto own = std::ranges::find(mutes, std::optional(alert.id), &Mute::alert);
      own != mutes.end() && alert.is_open()) {
    mute["until"] = format_time(own->until);
    mute["reason"] = own->reason;
    mute["by"] = json_or_null(own->by);
  }
  for (size_t i = 0; i < alert.findings.size(); ++i) {
    const Finding& finding = alert.findings[i];
    Json& entry = model["findings"][i];
    entry["test_id"] = finding.subject.target ? Json(finding.series) : Json();
    const std::optional<Mute> muted = mute_of(context, mutes, alert, finding);
    entry["muted_until"] = muted ? Json(format_time(muted->until)) : Json();
    entry["muted_by"] = muted ? json_or_null(muted->by) : Json();
    entry["latest_results"] = Json::array();
    if (!context.wants_json()) {
      entry["name"] = name_of(finding.subject);
      entry["results_when_raised"] = strip_of(finding.evidence.recent);
      entry["repeats_error"] = i > 0 && finding.evidence.error == alert.findings[i - 1].evidence.error;
      entry["spark"] = spark_points(finding.evidence.recent_seconds);
    }
  }
  add_latest_results(model["findings"], context.database(), alert);
  return model;
}

Json alert_cards(RequestContext& context, store::AlertQuery filter) {
  store::Alerts alerts(context.database());
  filter.most_findings = findings_on_a_card;
  filter.source_globs = context.caller().sources;
  Json cards = Json::array();
  daemon::LeadReader leads(context.config(), context.database());
  for (Alert& alert : alerts.list(filter)) {
    leads.add_leads(alert);
    Json& card = cards.emplace_back(alert_model(context, alert));
    card["error"] = json_or_null(alert.leading_finding().evidence.error);
    card["reason"] = json_or_null(alert.leading_finding().evidence.reason);
    card["more_findings"] = alerts.count_findings(alert.id) - alert.findings.size();
  }
  return cards;
}

}  // namespace regressbot::web
