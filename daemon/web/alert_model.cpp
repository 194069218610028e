#include <algorithm>

#include "core/alert_json.h"
#include "core/json.h"
#include "daemon/web/charts.h"
#include "daemon/web/models.h"
#include "store/mutes.h"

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

// When the last of the mutes and overrides that cover the finding ends.
Json muted_until(const Visit& visit, std::span<const Mute> mutes, const Alert& alert, const Finding& finding) {
  const TimePoint now = visit.now();
  TimePoint until = visit.config().rules.settings_for(alert.source, finding.subject).mute_until.value_or(now);
  for (const Mute& mute : mutes) {
    if (mute_covers(mute, alert, finding, now)) {
      until = std::max(until, mute.until);
    }
  }
  return finding.is_open() && until > now ? Json(format_time(until)) : Json();
}

}  // namespace

Json alert_model(Visit& visit, const Alert& alert) {
  const std::vector<Mute> mutes = store::Mutes(visit.database()).in_force(visit.now());
  Json model = parse_json_or_null(alert_to_json(alert));
  Json& mute = model["mute"];
  if (const auto own = std::ranges::find(mutes, std::optional(alert.id), &Mute::alert);
      own != mutes.end() && alert.is_open()) {
    mute["until"] = format_time(own->until);
    mute["reason"] = own->reason;
  }
  for (size_t i = 0; i < alert.findings.size(); ++i) {
    const Finding& finding = alert.findings[i];
    Json& entry = model["findings"][i];
    entry["test_id"] = finding.subject.target ? Json(finding.series) : Json();
    entry["muted_until"] = muted_until(visit, mutes, alert, finding);
    if (!visit.wants_json()) {
      entry["name"] = name_of(finding.subject);
      entry["strip"] = strip_of(finding.evidence.recent);
      entry["spark"] = spark_points(finding.evidence.recent_seconds);
    }
  }
  return model;
}

Json alert_cards(Visit& visit, store::AlertFilter filter) {
  store::Alerts alerts(visit.database());
  filter.most_findings = findings_on_a_card;
  Json cards = Json::array();
  for (const Alert& alert : alerts.list(filter)) {
    Json& card = cards.emplace_back(alert_model(visit, alert));
    const Evidence& evidence = alert.findings.front().evidence;
    card["excerpt"] = evidence.error.empty() ? evidence.reason : evidence.error;
    card["more_findings"] = alerts.count_findings(alert.id) - alert.findings.size();
  }
  return cards;
}

}  // namespace regressbot::web
