#include "daemon/judge/pushed_run.h"

#include <fmt/core.h>

#include "core/errors.h"
#include "core/text.h"
#include "core/url.h"

namespace regressbot::daemon {
namespace {

// 0 for none. Buildkite says "false" for that.
int64_t read_count(const std::string& text, const std::string& name, std::string_view prefix) {
  const std::optional<int64_t> number = text.empty() || text == "false" ? 0 : parse_integer(text);
  if (!number || *number < 0) {
    throw InputError(fmt::format("{}{}: '{}' is not a number", prefix, name, text));
  }
  return *number;
}

}  // namespace

Run describe_pushed_run(const std::function<std::string(const std::string&)>& field, bool amends,
                        std::string_view prefix) {
  Run run{.id = field("run"),
          .time = parse_time(field("time")),
          .commit = field("commit"),
          .branch = field("branch"),
          .url = without_credentials(field("url")),
          .part = field("part"),
          .variant = field("variant"),
          .proposal = {read_count(field("pr"), "pr", prefix), field("base"), field("head")},
          .attempt = amends ? 0 : read_count(field("attempt"), "attempt", prefix)};
  run.amends = amends || (run.attempt > 1 && !run.id.empty());
  if (!run.time && !field("time").empty()) {
    throw InputError(fmt::format("{}time: '{}' is not a time such as 2026-12-01T03:00:00Z", prefix, field("time")));
  }
  if (run.url.empty() && !field("url").empty()) {
    throw InputError(fmt::format("{}url: must be an http or https URL", prefix));
  }
  if (run.id.empty() && (amends || !run.part.empty())) {
    throw InputError(
        fmt::format("{0}{1} needs {0}run, to say which run it belongs to", prefix, amends ? "amend" : "part"));
  }
  return run;
}

void attach_report(Run& run, Report report) {
  run.report = std::move(report);
  const RunFacts& stated = run.report.run;
  run.id = run.id.empty() ? stated.id : run.id;
  run.time = run.time ? run.time : stated.time;
  run.commit = run.commit.empty() ? stated.commit : run.commit;
  run.selective = run.report.format == "page";  // a page that was not saved is not missing
}

}  // namespace regressbot::daemon
