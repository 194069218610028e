#include "daemon/judge/judge.h"

#include <algorithm>

#include <fmt/core.h>

#include "daemon/judge/run_writer.h"
#include "daemon/judge/stored_alerts.h"
#include "rules/intake.h"
#include "store/sources.h"

namespace regressbot::daemon {
namespace {

constexpr size_t runs_searched_for_a_branch = 200;

}  // namespace

Judge::Judge(const config::Config& config, store::Database& database, const Clock& clock)
    : config_(config), database_(database), clock_(clock) {}

Intake Judge::take(const config::Source& source, Run run, const std::optional<std::string>& cursor) {
  rules::require_results(run, config_.limits);
  store::Transaction transaction(database_, store::Transaction::Mode::write);
  RunWriter writer(config_, source, database_, clock_.now());
  Intake intake = writer.take(std::move(run));
  if (cursor) {
    store::Sources(database_).save_cursor(source.name, *cursor);
  }
  writer.finish();
  transaction.commit();
  return intake;
}

BacklogIntake Judge::take_backlog(const config::Source& source, const std::function<std::optional<Run>()>& next) {
  store::Transaction transaction(database_, store::Transaction::Mode::write);
  RunWriter writer(config_, source, database_, clock_.now());
  BacklogIntake counts;
  while (std::optional<Run> run = next()) {
    rules::require_results(*run, config_.limits);
    run->historic = true;
    ++(writer.take(std::move(*run)).outcome == Intake::Outcome::repeated ? counts.repeated : counts.taken);
  }
  writer.finish();
  summarize_backlog(source);
  transaction.commit();
  return counts;
}

bool Judge::summarize_backlog(const config::Source& source) {
  store::Sources sources(database_);
  if (!sources.state(source.name).summary_is_due) {
    return false;
  }
  store::Transaction transaction(database_, store::Transaction::Mode::write);
  const bool is_still_due = sources.state(source.name).summary_is_due;
  if (is_still_due) {
    sources.set_summary_due(source.name, false);
    queue_for_all(config_, database_,
                  {.type = store::Event::Type::summary, .source = source.name, .created_at = clock_.now()});
  }
  transaction.commit();
  return is_still_due;
}

bool Judge::is_own_branch(const config::Source& source, const std::string& branch) {
  const auto short_name = [](std::string_view name) {
    constexpr std::string_view prefix = "refs/heads/";
    return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
  };
  if (branch.empty() || !source.branch.empty()) {
    return branch.empty() || short_name(branch) == short_name(source.branch);
  }
  const std::vector<store::StoredRun> runs = store::Runs(database_, source.name).newest(runs_searched_for_a_branch);
  const auto named = std::ranges::find_if(runs, [](const store::StoredRun& run) { return !run.info.branch.empty(); });
  if (named != runs.end()) {
    return short_name(branch) == short_name(named->info.branch);
  }
  return runs.empty() || short_name(branch) == "main" || short_name(branch) == "master" ||
         short_name(branch) == "trunk";
}

Alert Judge::accept(AlertId id, const std::string& reason) {
  store::Transaction transaction(database_, store::Transaction::Mode::write);
  const std::optional<Alert> found = store::Alerts(database_).find(id, 1);
  if (!found || !found->is_open()) {
    throw InputError(fmt::format("alert {} {}; `regressbot alerts` lists the open ones", static_cast<int64_t>(id),
                                 found ? "is already resolved" : "does not exist"));
  }
  rules::OpenAlerts open_alerts = load_open_alerts(database_, found->source);
  open_alerts.review(latest_run(database_, found->source), [&](const Alert& alert, const Finding&) {
    return alert.id == id ? rules::Review{Resolution::accepted, reason} : rules::Review{};
  });
  commit_changes(config_, database_, found->source, open_alerts, clock_.now());
  transaction.commit();
  return open_alerts.alerts().at(id);
}

}  // namespace regressbot::daemon
