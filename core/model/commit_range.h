#pragma once

#include <optional>
#include <string>

#include "core/model/alert.h"

namespace regressbot {

// Whether two names are of one commit; false if either is empty. One may abbreviate a hash where the other does not.
bool names_same_commit(std::string_view a, std::string_view b);

// A hash to eight digits. Any other name of a revision is only cut if it is very long.
std::string short_commit(std::string_view commit);

// "97%", and never "100%".
std::string format_confidence(double probability);

// The finding that began first, of those that are open or, once none is, of all.
const Finding& earliest_finding(const Alert& alert);

// The runs, and so the commits, between which an alert began.
struct CommitRange {
  RunRef last_good;  // may be null
  RunRef first_bad;

  // The commit before the first suspect; empty if that is not known.
  std::string good_commit() const { return last_good ? last_good->commit : ""; }

  // Both ran the same commit, so the cause lies outside the code.
  bool is_same_commit() const { return !first_bad->commit.empty() && good_commit() == first_bad->commit; }

  // The page of `repository` that shows the suspect commits, or the bad one alone where no good one is known.
  // Empty if there is no repository or no suspect.
  std::string url_in(const std::string& repository) const;
};

// That of its earliest finding. Nothing if no run went bad, as when a source goes quiet.
std::optional<CommitRange> commit_range_of(const Alert& alert);

}  // namespace regressbot
