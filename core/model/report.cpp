#include "core/model/report.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <unordered_set>

namespace regressbot {

Status status_of(const Target& target) {
  std::unordered_set<std::string_view> passed_on_retry;
  for (const Case& record : target.cases) {
    if (record.retry && has_passed(record.status)) {
      passed_on_retry.insert(record.name);
    }
  }
  std::optional<Status> worst = target.stated_status;
  for (const Case& record : target.cases) {
    const bool made_good = record.status == Status::failed && passed_on_retry.contains(record.name);
    worst = worst_of(worst.value_or(Status::skipped), made_good ? Status::flaky : record.status);
  }
  return worst.value_or(Status::unknown);
}

std::string join_variants(const std::string& outer, const std::string& inner) {
  return outer.empty() || outer == inner ? inner : inner.empty() ? outer : outer + "/" + inner;
}

bool is_complete(const Report& report) {
  return report.complete && std::ranges::all_of(report.targets, &Target::complete);
}

size_t count_cases(const Report& report) {
  size_t count = 0;
  for (const Target& target : report.targets) {
    count += target.cases.size();
  }
  return count;
}

void append_report(Report& report, Report more) {
  if (report.format.empty()) {
    report.format = std::move(more.format);
  }
  if (report.run == RunFacts{}) {
    report.run = std::move(more.run);
  }
  if (report.unread.empty()) {
    report.unread = std::move(more.unread);
  }
  report.complete = report.complete && more.complete;
  std::ranges::move(more.targets, std::back_inserter(report.targets));
  std::ranges::move(more.silent_files, std::back_inserter(report.silent_files));
  std::ranges::move(more.warnings, std::back_inserter(report.warnings));
}

}  // namespace regressbot
