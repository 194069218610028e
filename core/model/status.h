#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace regressbot {

// The numbers are stored in databases.
enum class Status : uint8_t {
  unknown = 0,  // cancelled, or a word that we do not know: never a pass
  passed = 1,
  failed = 2,  // also an error or a time-out
  skipped = 3,
  flaky = 4,  // passed on a retry
};

std::string_view to_string(Status status);

// Reads the words that test tools and CI systems use, in any letter case: "PASS", "Timed out", "suppressed".
std::optional<Status> parse_status(std::string_view word);

// What a test counts as when one run has it twice: failed, then unknown, flaky, passed and skipped.
Status worst_of(Status a, Status b);

inline bool has_passed(Status status) { return status == Status::passed || status == Status::flaky; }

// Whether the test ran to an end, as a skipped or unknown one did not.
inline bool is_verdict(Status status) { return has_passed(status) || status == Status::failed; }

}  // namespace regressbot
