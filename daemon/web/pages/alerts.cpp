#include "core/json.h"
#include "core/model/alert_json.h"
#include "core/text.h"
#include "daemon/web/render/models.h"
#include "daemon/web/render/paging.h"
#include "daemon/web/routes.h"

namespace regressbot::web {
namespace {

constexpr size_t alerts_a_page = 25;

store::AlertFilter filter_in_query(const Visit& visit) {
  const std::string source = visit.parameter("source");
  return {.source = source.empty() ? std::nullopt : std::optional(source),
          .with_resolved = visit.request().query.flag("all")};
}

size_t limit_in_query(const Visit& visit, const std::string& name) {
  const std::string text = visit.parameter(name);
  const int64_t limit = text.empty() ? INT64_MAX : parse_integer(text).value_or(0);
  if (limit < 1) {
    throw InputError(name + ": must be a whole number, 1 or more");
  }
  return limit;
}

}  // namespace

Response alerts_page(Visit& visit) {
  store::AlertFilter filter = filter_in_query(visit);
  const size_t total = store::Census(visit.database()).count_alerts(filter.source, filter.with_resolved);
  const Paging paging(visit.request().query, total, alerts_a_page);
  filter.skipped_alerts = paging.begin();
  filter.most_alerts = paging.size();
  Json model;
  model["only_source"] = json_or_null(filter.source);
  model["all"] = filter.with_resolved;
  model["alerts"] = alert_cards(visit, filter);
  model["paging"] = paging.model();
  return visit.show("alerts", std::move(model));
}

Response list_alerts(Visit& visit) {
  store::AlertFilter filter = filter_in_query(visit);
  filter.most_alerts = limit_in_query(visit, "limit");
  filter.most_findings = limit_in_query(visit, "findings");
  return json_response(alerts_to_json(store::Alerts(visit.database()).list(filter)));
}

}  // namespace regressbot::web
