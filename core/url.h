#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace regressbot {

// The parts of an http or https URL, still percent-encoded.
struct Url {
  std::string origin;  // scheme, host and any port that is not the default: "https://ci.example:8443"
  std::string host;
  std::string path;
  std::string query;  // without the "?"
};

// Nothing unless `text` is an absolute http or https URL.
std::optional<Url> parse_url(std::string_view text);

// Where a link or a Location header on the page `base` leads; nothing unless that is an http or https URL.
std::optional<std::string> resolve_url(std::string_view base, std::string_view reference);

bool same_origin(std::string_view a, std::string_view b);

// The URL as it may be logged, stored and linked: without user, password and query parameters that hold credentials.
// Empty unless it is an http or https URL.
std::string without_credentials(std::string_view url);

std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace regressbot
