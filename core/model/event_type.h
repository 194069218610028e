#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace regressbot {

// What an event in the outbox is about, and so the bulletin that is made of it.
enum class EventType : uint8_t {
  changes,       // what one run, or one person's command, did to alerts
  summary,       // a source's past runs were taken in: tell what is still open
  notice,        // a text about the bot itself, with any alerts that it concerns
  reminder,      // of alerts that nobody has taken
  digest,        // the day's list of what is open
  refresh,       // open alerts again, for a destination that forgets them or shows their history
  inherited,     // tests that failed in a source's first run pass again; a lost database may have filed issues for them
  pull_request,  // the gate's verdict on a pull request has changed
};

std::string_view to_string(EventType type);
std::optional<EventType> parse_event_type(std::string_view name);

}  // namespace regressbot
