#include "daemon/judge/norms.h"

#include <algorithm>

#include "store/runs.h"

namespace regressbot::daemon {
namespace {

// After two months, few changes are still reverted. The runs keep a source that was paused from making a norm of the
// little that came before the pause.
constexpr Duration least_age_of_a_norm = std::chrono::days(60);
constexpr size_t least_runs_of_a_norm = 10;

// What began by then is the norm. It is counted back from the newest run, as time without runs shows nothing.
std::optional<TimePoint> latest_start_of_a_norm(store::Database& database, const std::string& source) {
  const std::vector<TimePoint> times = store::Runs(database, source).newest_times(least_runs_of_a_norm);
  if (times.size() < least_runs_of_a_norm) {
    return std::nullopt;
  }
  const auto [oldest, newest] = std::ranges::minmax(times);
  return std::min(oldest, newest - least_age_of_a_norm);
}

}  // namespace

bool Norms::has_long_been_the_norm(const Alert& alert) const {
  const bool may_be_meant = alert.kind == Kind::slower || alert.kind == Kind::missing || alert.kind == Kind::skipped;
  if (!may_be_meant || !alert.is_open()) {
    return false;
  }
  if (!latest_starts_.contains(alert.source)) {
    latest_starts_[alert.source] = latest_start_of_a_norm(database_, alert.source);
  }
  const std::optional<TimePoint> latest_start = latest_starts_.at(alert.source);
  return latest_start && std::ranges::all_of(alert.findings, [&](const Finding& finding) {
           return !finding.is_open() || (finding.first_run->time <= *latest_start && !finding.evidence.budget_seconds);
         });
}

bool Norms::is_old_news(const Alert& alert) const {
  const auto was_raised_long_before = [&](const Finding& finding) {
    return alert.opened_at - finding.raised_run->time >= least_age_of_a_norm;
  };
  return alert.kind == Kind::slower && has_long_been_the_norm(alert) &&
         std::ranges::any_of(alert.findings, was_raised_long_before);
}

}  // namespace regressbot::daemon
