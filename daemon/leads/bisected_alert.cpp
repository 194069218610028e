#include "daemon/leads/bisected_alert.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/model/commit_range.h"
#include "core/secret.h"
#include "core/text.h"
#include "core/utf8.h"
#include "daemon/judge/source_view.h"
#include "daemon/leads/saved_leads.h"
#include "forge/code/suspects.h"
#include "notifiers/destinations.h"
#include "store/alerts.h"
#include "store/delivery_log.h"
#include "store/outbox.h"

namespace regressbot::daemon {
namespace {

constexpr size_t runs_for_a_flake_rate = 100;
constexpr size_t fewest_verdicts_for_a_rate = 10;

// A test that fails one run in ten passes this many in a row one time in twenty.
constexpr size_t runs_before_a_first_flake = 30;

Alert require_alert(AlertId id, store::Database& database) {
  std::optional<Alert> alert = store::Alerts(database).find(id);
  if (!alert) {
    throw InputError(fmt::format("there is no alert {}; `regressbot alerts` lists them", static_cast<int64_t>(id)));
  }
  return std::move(*alert);
}

std::optional<double> rate_of_failing(SourceView& view, TestId test, std::span<const RunKey> runs) {
  size_t verdicts = 0;
  size_t failures = 0;
  for (const RunKey run : runs.last(std::min(runs.size(), runs_for_a_flake_rate))) {
    const Result result = view.result(run, test);
    verdicts += is_verdict(result.status) && !result.cached ? 1 : 0;
    failures += !result.cached && (result.status == Status::failed || result.status == Status::flaky) ? 1 : 0;
  }
  return verdicts < fewest_verdicts_for_a_rate
             ? std::nullopt
             : std::optional(static_cast<double>(failures) / static_cast<double>(verdicts));
}

std::string describe_answer(const Json& answer, const std::optional<Culprit>& culprit, const std::string& by) {
  const std::string what =
      fmt::format("{} bisected this in {}", by, count_of(json_integer(answer, "runs").value_or(0), "run"));
  if (!culprit) {
    const std::string ends =
        fmt::format("at {} and at {}", short_commit(json_text(answer, "good")), short_commit(json_text(answer, "bad")));
    return json_flag(answer, "always_failed")
               ? fmt::format("{}: their command fails {}, so the cause is in that command or outside the code.", what,
                             ends)
               : fmt::format("{}: the test does the same {} on their machine, so look outside the code.", what, ends);
  }
  const Commit& commit = culprit->commit;
  return fmt::format("{}, and is {} sure of commit {} by {}: {}", what, format_confidence(culprit->confidence),
                     short_commit(commit.id), commit.author, commit.subject);
}

}  // namespace

Json bisect_question_of(AlertId id, const config::Config& config, store::Database& database) {
  const Alert alert = require_alert(id, database);
  const Finding& finding = earliest_finding(alert);
  if ((alert.kind != Kind::failure && alert.kind != Kind::flaky && alert.kind != Kind::slower) ||
      !finding.subject.target) {
    throw InputError(fmt::format("alert {} is not of a test that fails, flakes or got slower, so it cannot be bisected",
                                 static_cast<int64_t>(id)));
  }
  Json question{{"source", alert.source},
                {"good", finding.last_good_run ? finding.last_good_run->commit : ""},
                {"bad", finding.first_run->commit},
                {"kind", alert.kind == Kind::slower ? "slower" : "failure"},
                {"test", finding.subject.test.value_or("")},
                {"target", *finding.subject.target}};
  SourceView view(config, config.source(alert.source), database);
  if (const TestId test = view.catalog().find(finding.subject); test != no_test && alert.kind != Kind::slower) {
    std::span<const RunKey> earlier = view.timeline(test);
    earlier = earlier.first(std::ranges::find(earlier, finding.first_run->key) - earlier.begin());
    if (alert.kind == Kind::flaky && !earlier.empty()) {
      earlier = earlier.first(earlier.size() - std::min(earlier.size(), runs_before_a_first_flake) + 1);
      question["good"] = view.run(earlier.back(), test)->commit;
    }
    question["known_rate"] = json_or_null(rate_of_failing(view, test, earlier));
  }
  return question;
}

void record_bisect_answer(AlertId id, const Json& answer, const std::string& by, const config::Config& config,
                          store::Database& database, TimePoint now) {
  const Alert alert = require_alert(id, database);
  std::optional<Culprit> culprit;
  if (const Json& commit = json_at(answer, "culprit"); commit.is_object()) {
    const auto text = [&](const char* key) { return shorten(redact(json_text(commit, key)), 200); };
    culprit = {{.id = text("commit"),
                .author = text("author"),
                .subject = text("subject"),
                .pull_request = json_integer(commit, "pull_request").value_or(0)},
               std::clamp(json_number(answer, "confidence").value_or(0), 0.0, 1.0)};
    forge::add_links(culprit->commit, notifiers::repository_for(config, alert.source));
  }
  store::Transaction transaction(database, store::Lock::source(alert.source));
  if (culprit) {
    SavedLeads(database, alert.source).set_culprit(id, *culprit);
  }
  for (const config::Notifier& notifier : config.notifiers) {
    if (!store::DeliveryLog(database, notifier.name).told(id)) {
      continue;
    }
    store::Event event{.destination = notifier.name,
                       .type = EventType::notice,
                       .source = alert.source,
                       .changes = {{id, Change::updated}},
                       .text = describe_answer(answer, culprit, by),
                       .created_at = now};
    store::Outbox(database).add(event);
    if (culprit && notifier.type == "github") {
      event.type = EventType::refresh;
      store::Outbox(database).add(event);
    }
  }
  transaction.commit();
}

}  // namespace regressbot::daemon
