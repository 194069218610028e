#include "daemon/judge/prepared_run.h"

#include <utility>

namespace regressbot::daemon {

void RunPreparer::wait_for_batch() {
  if (batch_.valid()) {
    batch_.get();
  }
}

void RunPreparer::add(Target target) {
  constexpr size_t cases_worth_a_thread = 8000;
  cases_added_ += target.cases.size();
  cases_in_next_batch_ += target.cases.size();
  next_batch_.push_back(std::move(target));
  if (cases_in_next_batch_ < cases_worth_a_thread) {
    return;
  }
  wait_for_batch();
  cases_in_next_batch_ = 0;
  // The batch comes back to be freed by the thread that allocated it, so that the two do not contend for the heap.
  batch_ = std::async(std::launch::async, [this, targets = std::exchange(next_batch_, {})]() mutable {
    for (const Target& each : targets) {
      indexer_.add(each);
    }
    return std::move(targets);
  });
}

PreparedRun RunPreparer::finish(Run run, const Limits& limits) && {
  wait_for_batch();
  rules::require_results(run, limits);
  for (const Target& target : std::exchange(next_batch_, {})) {
    indexer_.add(target);
  }
  rules::IndexedRun indexed = std::move(indexer_).finish(run);
  const uint64_t digest = rules::digest_of(indexed.results, names_);
  return {.indexed = std::move(indexed),
          .part = {.name = run.part, .variant = run.variant, .digest = digest},
          .stated_time = run.time,
          .amends = run.amends,
          .historic = run.historic,
          .proposal = std::move(run.proposal),
          .upload_key = std::move(run.upload_key)};
}

}  // namespace regressbot::daemon
