#include "core/model/event_type.h"

#include <algorithm>
#include <array>

namespace regressbot {
namespace {

constexpr auto event_type_names = std::to_array<std::string_view>(
    {"changes", "summary", "notice", "reminder", "digest", "refresh", "inherited", "pull_request"});

}  // namespace

std::string_view to_string(EventType type) { return event_type_names.at(static_cast<size_t>(type)); }

std::optional<EventType> parse_event_type(std::string_view name) {
  const auto found = std::ranges::find(event_type_names, name);
  return found == event_type_names.end() ? std::nullopt
                                         : std::optional(static_cast<EventType>(found - event_type_names.begin()));
}

}  // namespace regressbot
