#include "daemon/judge/pushed_run.h"

namespace regressbot::daemon {

void attach_report(Run& run, Report report) {
  run.report = std::move(report);
  const RunFacts& stated = run.report.run;
  run.id = run.id.empty() ? stated.id : run.id;
  run.time = run.time ? run.time : stated.time;
  run.commit = run.commit.empty() ? stated.commit : run.commit;
  run.selective = run.report.format == "page";  // a page that was not saved is not missing
}

void set_variant(Run& run, const std::string& variant) {
  if (variant.empty()) {
    return;
  }
  run.part += "@" + variant;
  for (Target& target : run.report.targets) {
    target.variant = variant;
  }
}

}  // namespace regressbot::daemon
