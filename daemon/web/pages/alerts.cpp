#include "core/json.h"
#include "core/model/alert_json.h"
#include "core/text.h"
#include "daemon/leads/lead_reader.h"
#include "daemon/web/render/models.h"
#include "daemon/web/render/paging.h"
#include "daemon/web/routes.h"

namespace regressbot::web {
namespace {

constexpr size_t alerts_a_page = 25;

store::AlertQuery filter_in_query(const RequestContext& context) {
  const std::string source = context.parameter("source");
  if (!source.empty()) {
    context.caller().require_source(source);
  }
  return {.source = source.empty() ? std::nullopt : std::optional(source),
          .with_resolved = context.request().query.flag("all"),
          .source_globs = context.caller().sources};
}

size_t limit_in_query(const RequestContext& context, const std::string& name) {
  const std::string text = context.parameter(name);
  const int64_t limit = text.empty() ? INT64_MAX : parse_integer(text).value_or(0);
  if (limit < 1) {
    throw InputError(name + ": must be a whole number, 1 or more");
  }
  return limit;
}

}  // namespace

Response alerts_page(RequestContext& context) {
  store::AlertQuery filter = filter_in_query(context);
  const size_t total = store::AlertCounts(context.database()).count_alerts(filter);
  const Paging paging(context.request().query, total, alerts_a_page);
  filter.skipped_alerts = paging.begin();
  filter.most_alerts = paging.size();
  Json model;
  model["only_source"] = json_or_null(filter.source);
  model["all"] = filter.with_resolved;
  model["alerts"] = alert_cards(context, filter);
  model["paging"] = paging.model();
  return context.show("alerts", std::move(model));
}

Response list_alerts(RequestContext& context) {
  store::AlertQuery filter = filter_in_query(context);
  filter.most_alerts = limit_in_query(context, "limit");
  filter.most_findings = limit_in_query(context, "findings");
  std::vector<Alert> alerts = store::Alerts(context.database()).list(filter);
  daemon::LeadReader(context.config(), context.database()).add_leads(alerts);
  return json_response(alerts_to_json(alerts));
}

}  // namespace regressbot::web
