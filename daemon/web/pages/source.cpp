#include "core/json.h"
#include "core/text.h"
#include "daemon/web/render/models.h"
#include "daemon/web/render/paging.h"
#include "daemon/web/render/picked_results.h"
#include "daemon/web/render/ranking.h"
#include "daemon/web/routes.h"
#include "store/runs.h"

namespace regressbot::web {
namespace {

constexpr size_t tests_a_page = 50;
constexpr size_t runs_a_page = 30;
constexpr size_t tests_in_a_top_list = 5;
constexpr size_t most_waiting_runs = 5;

Json rows_model(daemon::SourceView& view, const Ranking& ranking, const std::vector<TestId>& ids) {
  Json rows = Json::array();
  for (const TestId id : ids) {
    const daemon::TestSummary summary = view.summary(id);
    const store::OpenFinding* finding = ranking.finding_on(id);
    Json& row = rows.emplace_back(subject_model(id, view.catalog().subject_of(id)));
    row["usual_seconds"] = json_or_null(summary.usual_seconds);
    row["flakiness"] = flakiness_of(summary);
    row["alert"] = finding == nullptr ? Json() : Json{{"id", finding->alert}, {"kind", to_string(finding->kind)}};
  }
  return rows;
}

void add_grid(Json& model, RequestContext& context, daemon::SourceView& view, Ranking& ranking) {
  const std::span<const RunKey> timeline = view.timeline();
  const Paging rows(context.request().query, ranking.size(), tests_a_page);
  const Paging columns(context.request().query, timeline.size(), runs_a_page, "runs");
  const std::vector<TestId> ids = ranking.most_troubled(rows.begin(), rows.end());
  Json tests = rows_model(view, ranking, ids);
  const store::Results stored(context.database(), context.source().name);
  model["runs"] = Json::array();
  for (size_t back = columns.begin(); back < columns.end(); ++back) {
    const RunRef run = view.run(timeline[timeline.size() - 1 - back]);
    model["runs"].push_back(run_model(*run));
    const std::vector<Result> results = pick_results(stored, run->key, ids);
    for (size_t row = 0; row < ids.size(); ++row) {
      // A test that is absent may have had another name in that run, which the slower look-up follows.
      const Result result = results[row].is_present() ? results[row] : view.result(run->key, ids[row]);
      tests[row]["results"].push_back(result_model(*run, result));
    }
  }
  model["tests"] = std::move(tests);
  model["paging"] = rows.model();
  model["run_paging"] = columns.model();
}

Json waiting_runs(const store::Runs& runs) {
  Json waiting = Json::array();
  for (const store::StoredRun& run : runs.newest(most_waiting_runs, store::Stage::waiting)) {
    waiting.push_back({{"id", run.info.id}, {"parts", runs.parts(run.info.key).size()}});
  }
  return waiting;
}

}  // namespace

Response source_page(RequestContext& context) {
  const config::Source& source = context.source();
  const std::string query(trim(context.parameter("q")));
  const store::AlertCounts counts(context.database());
  daemon::SourceView view(context.config(), source, context.database());
  Ranking ranking(view, counts.open_findings(source.name), query);
  Json model = source_model(context, source, counts.open_alerts());
  model["source"] = source.name;
  model["query"] = json_or_null(query);
  model["waiting_runs"] = waiting_runs(store::Runs(context.database(), source.name));
  model["flakiest"] = rows_model(view, ranking, ranking.flakiest(tests_in_a_top_list));
  model["slowest"] = rows_model(view, ranking, ranking.slowest(tests_in_a_top_list));
  add_grid(model, context, view, ranking);
  return context.show("source", std::move(model));
}

}  // namespace regressbot::web
