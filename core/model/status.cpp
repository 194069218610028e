#include "core/model/status.h"

#include <array>
#include <string>
#include <unordered_map>

#include "core/text.h"

namespace regressbot {

std::string_view to_string(Status status) {
  constexpr std::array<std::string_view, 5> names{"unknown", "passed", "failed", "skipped", "flaky"};
  return names.at(static_cast<size_t>(status));
}

std::optional<Status> parse_status(std::string_view word) {
  if (word == "passed") {
    return Status::passed;
  }
  static const auto words = [] {
    std::unordered_map<std::string_view, Status> all;
    const auto add = [&](Status status, std::string_view list) {
      for (const std::string_view each : split(list, ' ')) {
        all[each] = status;
      }
    };
    add(Status::passed, "passed pass ok success successful succeeded fixed");
    add(Status::failed, "failed fail failure error errored broken regression timeout timedout crashed failedtobuild");
    add(Status::skipped, "skipped skip suppressed disabled ignored notrun notexecuted filtered pending todo");
    add(Status::flaky, "flaky flaked");
    add(Status::unknown,
        "unknown cancelled canceled aborted interrupted incomplete inconclusive toolfailed building testing running");
    return all;
  }();
  std::string plain = to_lower(trim(word));
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  const auto found = words.find(plain);
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

Status worst_of(Status a, Status b) {
  constexpr std::array badness{3, 1, 4, 0, 2};
  return badness[static_cast<size_t>(b)] > badness[static_cast<size_t>(a)] ? b : a;
}

}  // namespace regressbot
