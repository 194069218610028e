#include <algorithm>
#include <filesystem>
#include <ranges>

#include "core/json.h"
#include "core/text.h"
#include "daemon/judge/gate/quarantine.h"
#include "daemon/judge/source_view.h"
#include "daemon/web/render/models.h"
#include "daemon/web/routes.h"

namespace regressbot::web {
namespace {

constexpr size_t most_results_shown = 100;
constexpr size_t most_errors_shown = 8;
constexpr size_t most_alerts_shown = 8;

// The runs that hold the test, and any recent ones that do not.
std::vector<rules::PastResult> with_absences(daemon::SourceView& view, TestId test,
                                             std::vector<rules::PastResult> results) {
  const std::span<const RunKey> timeline = view.timeline(test);
  const auto last_seen =
      std::find(timeline.rbegin(), timeline.rend(), results.empty() ? RunKey::none : results.back().run->key);
  const auto absences = std::min<size_t>(last_seen - timeline.rbegin(), most_results_shown / 5);
  for (const RunKey key : timeline.last(absences)) {
    results.push_back({.run = view.run(key, test)});
  }
  return results;
}

Json results_model(std::span<const rules::PastResult> results) {
  Json models = Json::array();
  for (const auto& [run, result] : results) {
    Json& model = models.emplace_back(result_model(*run, result));
    model["cached"] = static_cast<bool>(result.cached);
    model["time"] = format_time(run->time);
    model["commit"] = json_or_null(run->commit);
    model["url"] = json_or_null(run->url);
  }
  return models;
}

// Each different message once, the latest first.
Json errors_model(daemon::SourceView& view, TestId test, std::span<const rules::PastResult> results) {
  Json errors = Json::array();
  for (const auto& [run, result] : std::views::reverse(results)) {
    const std::string message =
        result.is_present() && result.status != Status::passed ? view.message(run->key, test) : "";
    const auto same =
        std::find_if(errors.begin(), errors.end(), [&](const Json& e) { return e["message"] == message; });
    if (same != errors.end()) {
      (*same)["count"] = (*same)["count"].get<int>() + 1;
    } else if (!message.empty() && errors.size() < most_errors_shown) {
      errors.push_back({{"message", message}, {"count", 1}, {"last_run", run->id}});
    }
  }
  return errors;
}

void add_reasoning(Json& model, rules::Explanation explanation) {
  std::ranges::stable_partition(explanation.verdicts, &rules::RuleVerdict::has_fired);
  for (const rules::RuleVerdict& verdict : explanation.verdicts) {
    model["reasoning"].push_back(
        {{"kind", to_string(verdict.kind)}, {"fired", verdict.has_fired}, {"why", verdict.why}});
  }
  for (const config::SettingInForce& setting : explanation.settings) {
    const std::string origin =
        std::filesystem::path(setting.origin).filename();  // the server's folders are its own affair
    model["settings"].push_back({{"key", setting.key}, {"value", setting.value}, {"origin", origin}});
  }
}

}  // namespace

Response test_page(RequestContext& context) {
  const config::Source& source = context.source();
  daemon::SourceView view(context.config(), source, context.database());
  const int64_t number = parse_integer(context.capture(1)).value_or(-1);
  const auto test = static_cast<TestId>(number);
  if (number < 0 || number >= no_test || !view.catalog().contains(test) ||
      view.catalog().level_of(test) == Catalog::Level::variant) {
    throw Refusal(404, "This source has no test with that number. Retention drops a test once no run has it.");
  }
  const rules::Explanation explanation = view.explain(test, most_results_shown);
  Json model = subject_model(test, explanation.subject);
  model["source"] = source.name;
  model["target_id"] = view.catalog().target_of(test);
  model["results"] = results_model(with_absences(view, test, explanation.results));
  model["errors"] = errors_model(view, test, explanation.results);
  model["alerts"] = alert_cards(
      context, {.source = source.name, .series = test, .with_resolved = true, .most_alerts = most_alerts_shown});
  add_durations(model, context, explanation);
  add_reasoning(model, explanation);
  const rules::Quarantine quarantine =
      daemon::quarantine_as_configured(context.config(), context.database(), source.name, context.now());
  model["quarantine"] = daemon::latest_stay_to_json(quarantine, explanation.subject);
  if (!context.wants_json()) {
    model["name"] = name_of(explanation.subject);
    model["latest"] = model["results"].empty() ? Json() : Json(model["results"].back());
  }
  return context.show("test", std::move(model));
}

}  // namespace regressbot::web
