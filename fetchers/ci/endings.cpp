#include "fetchers/ci/endings.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace regressbot::fetchers {
namespace {

// Stands in until a build has passed. Few builds that a newer one replaces have lasted this long.
constexpr Duration assumed_passing_length = std::chrono::hours(1);

// A time limit is the same each time, but waiting for a machine and cleaning up are not.
bool are_alike(Duration a, Duration b) { return std::chrono::abs(a - b) <= a / 20 + std::chrono::seconds(30); }

// A runner that is interrupted lists the tests that it never reached as skipped or unknown.
void drop_unreached(Report& report) {
  for (Target& target : report.targets) {
    std::erase_if(target.cases, [](const Case& record) { return !is_verdict(record.status); });
  }
  std::erase_if(report.targets, [](const Target& target) {
    return target.cases.empty() && !is_verdict(target.stated_status.value_or(Status::unknown));
  });
}

bool says_nothing(const Target& target) {
  return target.stated_status.value_or(Status::unknown) == Status::unknown &&
         std::ranges::all_of(target.cases, [](const Case& record) { return record.status == Status::unknown; });
}

bool has_failed(const Target& target) { return status_of(target) == Status::failed; }

// A failed case that is named after its target is judged as a set-up, so it passes in the next whole run without it.
// It joins a variant that has results, as a variant of its own would have no next run.
void add_time_out(Report& report, const std::string& cause) {
  const std::string name = "time limit";
  const std::string variant = std::ranges::min_element(report.targets, {}, &Target::variant)->variant;
  report.targets.push_back(
      {.name = name, .variant = variant, .cases = {{.name = name, .message = cause, .status = Status::failed}}});
}

}  // namespace

void recognise_time_out(Build& build, RecentLengths& recent) {
  const bool was_stopped = build.ending == Ending::cancelled || build.ending == Ending::timed_out;
  const Duration before = std::exchange(recent.cancelled, was_stopped ? build.length : Duration());
  if (build.ending == Ending::passed && build.length > Duration()) {
    recent.passed = build.length;
  }
  const Duration usual = recent.passed > Duration() ? recent.passed : assumed_passing_length;
  if (build.ending == Ending::cancelled && std::min(build.length, before) > usual && are_alike(build.length, before)) {
    build.ending = Ending::timed_out;
    build.failure = fmt::format("the build seems to have timed out: like the one before, it was cancelled after {}",
                                format_duration(build.length));
  }
}

void allow_for_ending(Build& build) {
  if (build.ending == Ending::passed) {
    return;
  }
  Run& run = build.run;
  Report& report = run.report;
  if (build.ending != Ending::failed) {
    drop_unreached(report);
  }
  if (std::ranges::all_of(report.targets, says_nothing)) {
    report.targets.clear();
    if (build.ending != Ending::cancelled) {
      run.breakage = fmt::format("{} and left no test results{}", build.failure,
                                 report.warnings.empty() ? "" : fmt::format(" ({})", report.warnings.front()));
    }
  } else if (build.ending == Ending::failed && std::ranges::any_of(report.targets, has_failed)) {
    run.selective = true;  // the failed tests explain it, so the targets that are there are whole
  } else {
    report.complete = false;
    // Where builds are selective, none might ever show that the time-out is over.
    if (build.ending == Ending::timed_out && !run.selective && std::ranges::none_of(report.targets, has_failed)) {
      add_time_out(report, build.failure);
    }
  }
}

}  // namespace regressbot::fetchers
