#include "fetchers/formats/report_builder.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/durations.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/names.h"

namespace regressbot::formats {

bool has_failed_case(const std::vector<Case>& cases) {
  return std::ranges::find(cases, Status::failed, &Case::status) != cases.end();
}

void fail_target(Target& target, std::string_view cause) {
  target.stated_status = Status::failed;
  target.complete = false;
  if (target.message.empty()) {
    target.message = tidy_message(cause);
  }
}

void ReportBuilder::Oddities::add(std::string_view value) {
  if (count++ == 0) {
    first = printable(shorten(value, 40));
  }
}

void ReportBuilder::count_name(std::string_view name) {
  if (name.size() > options_.limits.name_size) {
    refuse_over(Limit::name_size, options_.limits, options_.name);
  }
  // A small file can make a great many long names from one long class name.
  tally_.name_bytes += name.size();
  if (tally_.name_bytes > options_.limits.report_size) {
    refuse_over(Limit::report_size, options_.limits, fmt::format("{}: its names together", options_.name));
  }
  if (decoder_.has_spoilt(name) && !std::exchange(has_spoilt_name_, true)) {
    warn(fmt::format("the name \"{}\" {}, or two names may become one", shorten(name, 200), decoder_.spoilt_cause()));
  }
}

void ReportBuilder::add_case(std::vector<Case>& cases, Case&& record) {
  count_name(record.name);
  if (++tally_.cases > options_.limits.tests) {
    refuse_over(Limit::tests, options_.limits, options_.name);
  }
  record.expected_failure = record.expected_failure && record.status == Status::skipped;
  if (record.name.empty()) {
    record.name = "(no name)";
  }
  if (!record.message.empty()) {
    // A swap, because assigning a short string would keep the long one's memory.
    (record.status == Status::passed ? std::string() : tidy_message(record.message)).swap(record.message);
  }
  cases.push_back(std::move(record));
}

void ReportBuilder::count_target(std::string_view name) {
  count_name(name);
  if (++tally_.targets > options_.limits.tests) {
    refuse_over(Limit::tests, options_.limits, options_.name);
  }
}

void ReportBuilder::add_target(Target target) {
  count_target(target.name);
  keep_target(std::move(target));
}

void ReportBuilder::hand_over_targets() {
  std::vector<Target>& targets = document_.report.targets;
  while (options_.take_target && targets.size() > 1) {
    options_.take_target(std::move(targets.front()));
    targets.erase(targets.begin());
  }
}

Target& ReportBuilder::target_named(std::string_view name) {
  if (const auto found = targets_by_name_.find(name); found != targets_by_name_.end()) {
    return *found->second;
  }
  count_target(name);
  Target& target = named_targets_.emplace_back(Target{.name = std::string(name)});
  targets_by_name_.emplace(name, &target);
  return target;
}

void ReportBuilder::keep_target(Target target) {
  if (target.cases.empty() && !target.stated_status) {
    return;
  }
  if (target.name.empty()) {
    target.name = options_.target.empty() ? default_target : options_.target;
  }
  if (!target.message.empty()) {
    tidy_message(target.message).swap(target.message);
  }
  // Shrinking copies, which for a huge target would take more memory than it frees.
  if (target.cases.size() < 100'000) {
    target.cases.shrink_to_fit();
  }
  document_.report.targets.push_back(std::move(target));
}

std::optional<double> ReportBuilder::seconds(std::string_view text, TimeUnit unit) {
  constexpr double longest_time = 1e15;
  const std::optional<double> amount = parse_amount(text);
  if (amount && *amount >= 0 && *amount < longest_time) {
    return *amount == 0 ? 0 : *amount / static_cast<int>(unit);
  }
  if (!trim(text).empty()) {
    odd_times_.add(text);
  }
  return std::nullopt;
}

Status ReportBuilder::status(std::string_view word) {
  const std::optional<Status> known = parse_status(word);
  if (!known) {
    odd_statuses_.add(word);
  }
  return known.value_or(Status::unknown);
}

void ReportBuilder::warn(std::string_view text) {
  constexpr size_t most_warnings = 100;
  if (document_.report.warnings.size() < most_warnings) {
    document_.report.warnings.push_back(printable(fmt::format("{}: {}", options_.name, shorten(text, 500))));
  }
}

void ReportBuilder::mark_incomplete(std::string_view why) {
  document_.report.complete = false;
  warn(why);
}

void ReportBuilder::refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", options_.name, cause));
}

void ReportBuilder::start_over() {
  tally_.cases = tally_at_start_.cases;
  tally_.targets = tally_at_start_.targets;
  tally_.name_bytes = tally_at_start_.name_bytes;
  document_ = {};
  targets_by_name_.clear();
  named_targets_.clear();
  odd_times_ = {};
  odd_statuses_ = {};
  has_spoilt_name_ = false;
}

Document ReportBuilder::finish() && {
  for (Target& target : named_targets_) {
    keep_target(std::move(target));
  }
  if (std::vector<Target>& targets = document_.report.targets; !targets.empty() && !targets.back().cases.empty()) {
    targets.back().cases.back().ends_report = targets.back().cases.back().status == Status::failed;
  }
  if (odd_times_.count > 0) {
    warn(fmt::format("left out {}, such as \"{}\"{}", count_of(odd_times_.count, "negative or unreadable time"),
                     odd_times_.first,
                     decoder_.has_spoilt(odd_times_.first) ? ", which " + decoder_.spoilt_cause() : ""));
  }
  if (odd_statuses_.count > 0) {
    warn(fmt::format("took {} as unknown, such as \"{}\"",
                     count_of(odd_statuses_.count, "unfamiliar status", "unfamiliar statuses"), odd_statuses_.first));
  }
  return std::move(document_);
}

}  // namespace regressbot::formats
