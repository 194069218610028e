#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/json.h"
#include "core/url.h"
#include "daemon/deliver/courier.h"
#include "daemon/judge/source_view.h"
#include "daemon/web/render/models.h"
#include "daemon/web/render/paging.h"
#include "daemon/web/routes.h"
#include "store/outbox.h"

namespace regressbot::web {
namespace {

constexpr size_t findings_a_page = 25;

std::string link_to_commits(const std::string& repository, const std::string& good, const std::string& bad) {
  if (repository.empty() || bad.empty() || good == bad) {
    return "";
  }
  return good.empty() ? fmt::format("{}/commit/{}", repository, percent_encode(bad))
                      : fmt::format("{}/compare/{}...{}", repository, percent_encode(good), percent_encode(bad));
}

// The runs and commits between which the earliest of these findings began.
Json range_of(const config::Source* source, const Alert& alert) {
  const Finding& earliest = *std::ranges::min_element(alert.findings, {}, [](const Finding& finding) {
    return finding.first_run ? finding.first_run->time : TimePoint::max();
  });
  const RunRef& good = earliest.last_good_run;
  const RunRef& bad = earliest.first_run;
  if (!bad || !traits_of(alert.kind).has_bad_run) {
    return nullptr;
  }
  const std::string repository = source == nullptr ? "" : source->repository;
  Json range;
  range["last_good"] = good ? run_model(*good) : Json();
  range["first_bad"] = run_model(*bad);
  range["same_commit"] = good && !good->commit.empty() && good->commit == bad->commit;
  range["commits_url"] = json_or_null(link_to_commits(repository, good ? good->commit : "", bad->commit));
  return range;
}

std::vector<store::Event> undelivered_events(RequestContext& context) {
  const store::Outbox outbox(context.database());
  std::vector<store::Event> events = outbox.parked();
  for (const config::Notifier& notifier : context.config().notifiers) {
    std::ranges::move(outbox.waiting(notifier.name), std::back_inserter(events));
  }
  return events;
}

Json deliveries_model(RequestContext& context, AlertId alert) {
  Json deliveries = Json::array();
  const auto add = [&](const std::string& destination, std::string_view state, TimePoint time) -> Json& {
    return deliveries.emplace_back(Json{{"destination", destination},
                                        {"state", state},
                                        {"time", format_time(time)},
                                        {"url", nullptr},
                                        {"error", nullptr}});
  };
  for (const daemon::Delivery& delivery : daemon::deliveries_of(alert, context.config(), context.database())) {
    add(delivery.destination, "delivered", delivery.time)["url"] = json_or_null(delivery.link);
  }
  std::set<std::string> behind;
  for (const store::Event& event : undelivered_events(context)) {
    const bool is_about_it = std::ranges::find(event.changes, alert, &AlertChange::alert) != event.changes.end();
    if (is_about_it && behind.insert(event.destination).second) {
      add(event.destination, event.parked_reason ? "refused" : "waiting", event.created_at)["error"] =
          json_or_null(event.parked_reason);
    }
  }
  return deliveries;
}

}  // namespace

Response alert_page(RequestContext& context) {
  store::Alerts alerts(context.database());
  const Alert head = context.alert(findings_a_page);
  const Paging paging(context.request().query, alerts.count_findings(head.id), findings_a_page);
  Json model = alert_model(context, paging.begin() == 0 ? head : *alerts.find(head.id, paging.size(), paging.begin()));
  model["paging"] = paging.model();
  const config::Source* source = context.find_source(head.source);  // it may have left the config
  model["range"] = range_of(source, head);
  model["deliveries"] = deliveries_model(context, head.id);
  const Finding& costliest = head.findings.front();
  if (traits_of(head.kind).is_about_time && costliest.is_open() && costliest.subject.target && source != nullptr) {
    add_durations(model, context,
                  daemon::SourceView(context.config(), *source, context.database()).explain(costliest.series));
    model["charted"] = name_of(costliest.subject);
  }
  return context.show("alert", std::move(model));
}

}  // namespace regressbot::web
