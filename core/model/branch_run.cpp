#include "core/model/branch_run.h"

#include <algorithm>

namespace regressbot {

void NumberSet::add(Span span) {
  if (!spans_.empty() && span.first <= spans_.back().end) {
    spans_.back().end = span.end;
  } else {
    spans_.push_back(span);
  }
}

bool NumberSet::contains(uint64_t number) const {
  const auto span = std::ranges::upper_bound(spans_, number, {}, &Span::end);
  return span != spans_.end() && span->first <= number;
}

const BranchFailure* BranchRun::failure_of(const Subject& subject) const {
  const auto found = std::ranges::lower_bound(failures, subject, {}, &BranchFailure::subject);
  return found != failures.end() && found->subject == subject ? &*found : nullptr;
}

bool BranchRun::is_beside(const BranchRun& other) const {
  const bool is_same_run = !id.empty() && id == other.id && revision.is_same_branch(other.revision);
  return is_same_run && (!is_same_job(other) || (attempt != 0 && attempt == other.attempt));
}

}  // namespace regressbot
