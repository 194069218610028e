#include "daemon/web/http/exchange.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot::web {

Fields::Fields(std::string_view encoded) {
  const auto decode = [](std::string_view text) { return to_valid_utf8(percent_decode(replace_all(text, "+", " "))); };
  for (const std::string_view field : split(encoded, '&')) {
    if (!field.empty()) {
      const size_t equals = field.find('=');
      values_[decode(field.substr(0, equals))] =
          equals == std::string_view::npos ? "" : decode(field.substr(equals + 1));
    }
  }
}

std::string Fields::get(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second;
}

bool Fields::flag(const std::string& name) const {
  return values_.contains(name) && get(name) != "0" && get(name) != "false";
}

void Fields::allow_only(const std::vector<std::string>& known) const {
  for (const auto& [name, value] : values_) {
    if (std::ranges::find(known, name) == known.end()) {
      const std::optional<std::string> nearest = nearest_word(name, known);
      throw InputError(fmt::format("unknown parameter '{}'; {}", name,
                                   nearest ? "did you mean '" + *nearest + "'?" : "there are: " + join(known, ", ")));
    }
  }
}

Response json_response(std::string json, int status) {
  json += '\n';
  return {.status = status, .content_type = "application/json", .body = std::move(json)};
}

Response see_other(const std::string& location) { return {.status = 303, .headers = {{"Location", location}}}; }

}  // namespace regressbot::web
