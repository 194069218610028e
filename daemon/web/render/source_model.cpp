#include <ranges>

#include "core/json.h"
#include "daemon/web/render/charts.h"
#include "daemon/web/render/models.h"
#include "store/runs.h"
#include "store/sources.h"

namespace regressbot::web {
namespace {

constexpr size_t runs_in_a_strip = 18;

Json strip_of_runs(const std::vector<store::StoredRun>& newest_first) {
  Json strip = Json::array();
  for (const store::StoredRun& run : std::views::reverse(newest_first)) {
    Json& square = strip.emplace_back();
    square["run"] = run.info.id;
    square["status"] = run.info.failed > 0 || !run.info.breakage.empty() ? "failed" : "passed";
  }
  return strip;
}

DurationChart chart_of(const rules::Explanation& explanation) {
  DurationChart chart;
  for (const auto& [run, result] : explanation.results) {
    if (explanation.slower_since && explanation.slower_since->key == run->key) {
      chart.change = chart.samples.size();
    }
    chart.samples.push_back({run->id, result.is_timed() ? result.time.optional_seconds() : std::nullopt});
  }
  if (const std::optional<rules::Baseline>& baseline = explanation.baseline) {
    chart.band = {.low = baseline->low(), .middle = baseline->seconds, .high = baseline->high()};
  }
  return chart;
}

}  // namespace

Json run_model(const RunInfo& run) {
  Json model;
  model["id"] = run.id;
  model["time"] = format_time(run.time);
  model["commit"] = json_or_null(run.commit);
  model["branch"] = json_or_null(run.branch);
  model["url"] = json_or_null(run.url);
  model["breakage"] = json_or_null(run.breakage);
  model["tests"] = run.tests;
  model["failed"] = run.failed;
  model["skipped"] = run.skipped;
  return model;
}

Json subject_model(TestId id, const Subject& subject) {
  return {{"id", id},
          {"variant", json_or_null(subject.variant)},
          {"target", json_or_null(subject.target)},
          {"test", subject.test ? Json(shown_name(*subject.test)) : Json()}};
}

Json result_model(const RunInfo& run, const Result& result) {
  Json model;
  model["run"] = run.id;
  model["status"] = result.is_present() ? to_string(result.status) : "absent";
  model["seconds"] = json_or_null(result.time.optional_seconds());
  return model;
}

void add_durations(Json& model, const RequestContext& context, const rules::Explanation& explanation) {
  const std::optional<rules::Baseline>& baseline = explanation.baseline;
  model["baseline"] =
      baseline
          ? Json{{"seconds", baseline->seconds}, {"low_seconds", baseline->low()}, {"high_seconds", baseline->high()}}
          : Json();
  model["slower_since_run"] = explanation.slower_since ? Json(explanation.slower_since->id) : Json();
  if (!context.wants_json()) {
    model["chart"] = lay_out(chart_of(explanation));
  }
}

Json source_model(RequestContext& context, const config::Source& source,
                  std::span<const store::OpenAlertCount> open_alerts) {
  const store::SourceState state = store::Sources(context.database()).state(source.name);
  const std::vector<store::StoredRun> runs = store::Runs(context.database(), source.name).newest(runs_in_a_strip);
  size_t open = 0;
  bool is_stale = false;
  for (const store::OpenAlertCount& alerts : open_alerts) {
    if (alerts.source == source.name) {
      open += alerts.count;
      is_stale = is_stale || alerts.kind == Kind::stale;
    }
  }
  const bool is_unreachable = source.is_polled() && !state.error.empty();
  Json model;
  model["name"] = source.name;
  model["type"] = source.type;
  model["health"] = is_unreachable ? "unreachable"
                    : is_stale     ? "stale"
                    : open > 0     ? "alerting"
                    : runs.empty() ? "empty"
                                   : "healthy";
  model["open_alerts"] = open;
  model["error"] = is_unreachable ? Json(state.error) : Json();
  model["poll_seconds"] = source.is_polled() ? Json(to_seconds(source.every)) : Json();
  model["last_success_at"] = state.last_success_at ? Json(format_time(*state.last_success_at)) : Json();
  model["last_run"] = runs.empty() ? Json() : run_model(runs.front().info);
  model["recent"] = strip_of_runs(runs);
  return model;
}

}  // namespace regressbot::web
