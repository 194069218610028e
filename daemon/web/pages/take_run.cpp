#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/json.h"
#include "core/log.h"
#include "core/model/alert_json.h"
#include "core/text.h"
#include "core/url.h"
#include "daemon/judge/judge.h"
#include "daemon/judge/pushed_run.h"
#include "daemon/web/routes.h"
#include "fetchers/formats/read.h"
#include "store/alerts.h"

namespace regressbot::web {
namespace {

constexpr size_t findings_in_a_receipt = 100;

// A misspelt `part` or `run` would quietly file the report under the wrong run.
void check_parameters(const Fields& query) {
  static const std::vector<std::string> known{"run",  "time",    "commit", "branch", "url",
                                              "part", "variant", "target", "format", "amend"};
  for (const auto& [name, value] : query.all()) {
    if (std::ranges::find(known, name) == known.end()) {
      const std::optional<std::string> nearest = nearest_word(name, known);
      throw InputError(fmt::format("unknown parameter '{}'; {}", name,
                                   nearest ? "did you mean '" + *nearest + "'?" : "there are: " + join(known, ", ")));
    }
  }
}

std::optional<TimePoint> time_in_query(const Fields& query) {
  std::string text = query.get("time");
  std::optional<TimePoint> time = parse_time(text);
  // The plus sign of a zone arrives as a space unless it was encoded.
  if (const size_t space = text.rfind(' '); !time && space != std::string::npos) {
    time = parse_time(text.replace(space, 1, "+"));
  }
  if (!time && !text.empty()) {
    throw InputError(fmt::format("time: '{}' is not a time such as 2026-12-01T03:00:00Z", query.get("time")));
  }
  return time;
}

Run run_in_query(const Fields& query) {
  check_parameters(query);
  Run run{.id = query.get("run"),
          .time = time_in_query(query),
          .commit = query.get("commit"),
          .branch = query.get("branch"),
          .url = without_credentials(query.get("url")),
          .part = query.get("part"),
          .amends = query.flag("amend")};
  if (run.url.empty() && !query.get("url").empty()) {
    throw InputError("url: is not an http or https URL");
  }
  if (run.id.empty() && (run.amends || !run.part.empty())) {
    throw InputError(fmt::format("{} needs run, to say which run it belongs to", run.amends ? "amend" : "part"));
  }
  return run;
}

Report read_body(const RequestContext& context) {
  Request& request = context.request();
  if (request.header("Content-Type").starts_with("multipart/")) {
    throw InputError("send the report itself as the body, as `curl --data-binary @FILE` does, not in a form");
  }
  const formats::ByteStream stream = [&](std::span<char> buffer) {
    if (context.server().stopping.stop_requested()) {
      throw UnavailableError("the server is stopping");
    }
    return request.body.read(buffer);
  };
  return formats::read_report(stream, {.name = "report",
                                       .format = context.parameter("format"),
                                       .target = context.parameter("target"),
                                       .limits = context.config().limits});
}

Json brief_alerts(std::vector<Alert> alerts) {
  for (Alert& alert : alerts) {
    alert.findings.resize(std::min(alert.findings.size(), findings_in_a_receipt));
  }
  return parse_json_or_null(alerts_to_json(alerts));
}

void add_intake(Json& receipt, const daemon::Intake& intake, store::Database& database) {
  constexpr std::array outcomes{"judged", "waiting", "late", "repeated"};
  std::vector<Alert> changed;
  changed.reserve(intake.changes.size());
  for (const AlertChange& change : intake.changes) {
    changed.push_back(*store::Alerts(database).find(change.alert, findings_in_a_receipt));
  }
  receipt["outcome"] = outcomes.at(static_cast<size_t>(intake.outcome));
  receipt["run"] = intake.run.id;
  receipt["parts"] = intake.parts;
  receipt["alerts"] = brief_alerts(std::move(changed));
}

}  // namespace

Response take_run(RequestContext& context) {
  const config::Source& source = context.source();
  Run run = run_in_query(context.request().query);
  const std::scoped_lock one_at_a_time(context.server().intake);
  daemon::attach_report(run, read_body(context));
  daemon::set_variant(run, context.parameter("variant"));
  Json receipt{{"source", source.name}, {"tests", count_cases(run.report)}, {"warnings", run.report.warnings}};
  store::Database database(context.config().database);
  daemon::Judge judge(context.config(), database, context.server().clock);
  if (judge.is_own_branch(source, run.branch)) {
    add_intake(receipt, judge.take(source, std::move(run)), database);
    context.server().live.wake_courier();
    logging::info("{}: run {} came over HTTP: {}", source.name, json_text(receipt, "run"),
                  json_text(receipt, "outcome"));
  } else {
    daemon::BranchVerdict verdict = judge.try_branch(source, std::move(run));
    receipt["outcome"] = "compared";
    receipt["alerts"] = brief_alerts(std::move(verdict.alerts));
    receipt["set_aside"] = brief_alerts(std::move(verdict.set_aside));
  }
  return json_response(dump_json(receipt));
}

}  // namespace regressbot::web
