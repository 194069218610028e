#include "daemon/web/http/caller.h"

#include <array>

#include <fmt/core.h>

#include "config/scope.h"
#include "core/text.h"
#include "daemon/web/http/exchange.h"

namespace regressbot::web {

std::vector<std::string> right_names() { return {"upload", "read", "triage"}; }

Caller Caller::with_every_right(std::string name) {
  return {.name = std::move(name), .rights = {Right::upload, Right::read, Right::triage}};
}

bool Caller::may_use(std::string_view source) const { return config::fits_globs(sources, source); }

void Caller::require(Right right) const {
  constexpr std::array deeds{"upload runs", "read", "mute, accept or quarantine"};
  if (may(right)) {
    return;
  }
  if (name.empty()) {
    throw Refusal(401, right == Right::read
                           ? "This needs the token."
                           : "This needs the header 'Authorization: Bearer TOKEN', with a token of [web].");
  }
  const auto index = static_cast<size_t>(right);
  throw Refusal(403, fmt::format(R"(The token '{}' may not {}; that takes "{}" in its `may`.)", name, deeds.at(index),
                                 right_names().at(index)));
}

void Caller::require_source(std::string_view source) const {
  if (!may_use(source)) {
    throw Refusal(403, fmt::format("The token '{}' is only for the sources {}.", name, join(sources, ", ")));
  }
}

void Caller::require_every_source(std::string_view what) const {
  if (!sources.empty()) {
    throw Refusal(403, fmt::format("{} is for every source, and the token '{}' is only for {}.", what, name,
                                   join(sources, ", ")));
  }
}

}  // namespace regressbot::web
