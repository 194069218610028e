#include "daemon/judge/gate/quarantine.h"

#include <algorithm>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "daemon/web/render/paging.h"
#include "daemon/web/routes.h"

namespace regressbot::web {
namespace {

constexpr size_t quarantined_tests_a_page = 50;
constexpr size_t most_departures_shown = 20;

rules::Quarantine quarantine_of(RequestContext& context) {
  return daemon::quarantine_as_configured(context.config(), context.database(), context.source().name, context.now());
}

// The latest first.
Json departures_model(const rules::Quarantine& quarantine) {
  std::vector<const QuarantineEntry*> ended;
  for (const QuarantineEntry& entry : quarantine.entries()) {
    if (!entry.is_in_force(quarantine.now())) {
      ended.push_back(&entry);
    }
  }
  std::ranges::stable_sort(ended, std::greater(),
                           [&](const QuarantineEntry* entry) { return entry->ended_by(quarantine.now()); });
  ended.resize(std::min(ended.size(), most_departures_shown));
  Json departures = Json::array();
  for (const QuarantineEntry* entry : ended) {
    departures.push_back({{"name", entry->name()}, {"text", describe_quarantine(*entry, quarantine.now())}});
  }
  return departures;
}

daemon::QuarantineRequest quarantine_request_in(RequestContext& context) {
  return {.glob = context.field("glob"),
          .by = context.caller().name,
          .reason = context.field("reason"),
          .length = context.field("for")};
}

Response show_changed_quarantine(RequestContext& context) {
  context.server().live.wake_courier();
  return context.wants_json() ? list_quarantined(context)
                              : context.go_to("/sources/" + percent_encode(context.source().name) + "/quarantine");
}

}  // namespace

Response quarantine_page(RequestContext& context) {
  const config::Source& source = context.source();
  const rules::Quarantine quarantine = quarantine_of(context);
  const std::vector<daemon::QuarantinedTest> tests =
      daemon::list_quarantine(context.config(), source, context.database(), quarantine);
  const Paging paging(context.request().query, tests.size(), quarantined_tests_a_page);
  Json model{{"source", source.name}, {"is_automatic", context.config().quarantines_flakes}, {"tests", Json::array()}};
  for (const daemon::QuarantinedTest& test : std::span(tests).subspan(paging.begin(), paging.size())) {
    Json& row = model["tests"].emplace_back(daemon::quarantined_test_to_json(test));
    row["name"] = name_of(test.subject);
    row["test_id"] = test.id == no_test ? Json() : Json(std::to_string(test.id));
    row["text"] = describe_quarantine(*test.entry, context.now());
    row["its_glob"] =
        test.subject.target ? glob_escape(test.subject.test.value_or(*test.subject.target)) : test.entry->glob;
  }
  model["paging"] = paging.model();
  model["departures"] = departures_model(quarantine);
  return context.show("quarantine", std::move(model));
}

Response list_quarantined(RequestContext& context) {
  const rules::Quarantine quarantine = quarantine_of(context);
  Json rows = Json::array();
  std::ranges::transform(daemon::list_quarantine(context.config(), context.source(), context.database(), quarantine),
                         std::back_inserter(rows), daemon::quarantined_test_to_json);
  return json_response(dump_json(rows));
}

Response quarantine_tests(RequestContext& context) {
  store::Database database(context.config().database);
  daemon::add_to_quarantine(database, context.source(), quarantine_request_in(context), "", context.now());
  return show_changed_quarantine(context);
}

Response unquarantine_tests(RequestContext& context) {
  store::Database database(context.config().database);
  daemon::remove_from_quarantine(context.config(), database, context.source(), quarantine_request_in(context),
                                 context.now());
  return show_changed_quarantine(context);
}

}  // namespace regressbot::web
