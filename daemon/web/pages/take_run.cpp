#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/json.h"
#include "core/log.h"
#include "core/model/alert_json.h"
#include "core/text.h"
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

// The plus sign of a zone arrives as a space unless it was encoded.
std::string with_zone_restored(const std::string& time) {
  const size_t space = time.rfind(' ');
  if (space == std::string::npos || parse_time(time)) {
    return time;
  }
  const std::string restored = std::string(time).replace(space, 1, "+");
  return parse_time(restored) ? restored : time;
}

Run run_in_query(const Fields& query) {
  check_parameters(query);
  const auto field = [&](const std::string& name) {
    return name == "time" ? with_zone_restored(query.get(name)) : query.get(name);
  };
  return daemon::describe_pushed_run(field, query.flag("amend"), "");
}

Report read_body(const RequestContext& context, daemon::RunPreparer& preparer) {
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
                                       .limits = context.config().limits,
                                       .take_target = std::bind_front(&daemon::RunPreparer::add, &preparer)});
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
  std::unique_lock one_report_at_a_time(context.server().intake);
  Catalog names;
  daemon::RunPreparer preparer(names, source, run.variant);
  daemon::attach_report(run, read_body(context, preparer));
  Json receipt{{"source", source.name},
               {"tests", preparer.cases_added() + count_cases(run.report)},
               {"warnings", run.report.warnings}};
  store::Database database(context.config().database);
  daemon::Judge judge(context.config(), database, context.server().clock, context.server().stopping.get_token());
  if (run.report.targets.empty() && run.report.complete && judge.push_empty(source, run)) {
    context.server().live.wake_courier();  // the sender still gets the refusal below
  }
  daemon::PreparedRun prepared = std::move(preparer).finish(std::move(run), context.config().limits);
  one_report_at_a_time.unlock();

  auto outcome = judge.push(source, std::move(prepared), std::move(names));
  if (const auto* intake = std::get_if<daemon::Intake>(&outcome)) {
    add_intake(receipt, *intake, database);
    context.server().live.wake_courier();
    logging::info("{}: run {} came over HTTP: {}", source.name, json_text(receipt, "run"),
                  json_text(receipt, "outcome"));
  } else {
    auto& verdict = std::get<rules::BranchVerdict>(outcome);
    receipt["outcome"] = "compared";
    receipt["alerts"] = brief_alerts(std::move(verdict.alerts));
    receipt["set_aside"] = brief_alerts(std::move(verdict.set_aside));
  }
  return json_response(dump_json(receipt));
}

}  // namespace regressbot::web
