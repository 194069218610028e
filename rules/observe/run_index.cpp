#include "rules/observe/run_index.h"

namespace regressbot::rules {

RunIndex::RunIndex(const Catalog& catalog, std::span<const Result> results) {
  for (const Result& result : results) {
    Entry& own = entries_[result.test];
    own.is_present = true;
    own.has_failed = result.status == Status::failed;
    own.is_unfinished = result.incomplete || result.status == Status::unknown;
    own.is_benchmark = result.benchmark;
    Entry& parent = entries_[catalog.parent_of(result.test)];
    parent.is_present = true;
    parent.has_tests = true;
    parent.has_failed_test = parent.has_failed_test || own.has_failed;
    parent.has_passed_test = parent.has_passed_test || has_passed(result.status);
    parent.has_flaky_test = parent.has_flaky_test || result.status == Status::flaky;
  }
}

bool RunIndex::lists_all(TestId target) const {
  const Entry& entry = entries_[target];
  return entry.has_tests && !entry.is_unfinished && (!entry.has_failed || entry.has_failed_test);
}

Status RunIndex::own_status(const Result& result) const {
  const Entry& entry = entries_[result.test];
  if (!entry.has_tests) {
    return result.status;
  }
  const bool is_its_own = (result.status == Status::failed && !entry.has_failed_test) ||
                          (result.status == Status::flaky && !entry.has_flaky_test) || result.status == Status::unknown;
  return is_its_own ? result.status : Status::passed;
}

}  // namespace regressbot::rules
