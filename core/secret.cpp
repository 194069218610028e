#include "core/secret.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "core/crypto.h"
#include "core/text.h"

namespace regressbot {
namespace {

// Masking anything shorter would garble ordinary words.
constexpr size_t shortest_masked_secret = 6;

struct KnownSecrets {
  std::mutex mutex;
  std::vector<std::string> longest_first;  // so that a URL is masked whole, not around the token inside it
};

KnownSecrets& known_secrets() {
  static KnownSecrets secrets;
  return secrets;
}

}  // namespace

Secret::Secret(std::string value) : value_(std::move(value)) {
  if (value_.size() < shortest_masked_secret) {
    return;
  }
  KnownSecrets& known = known_secrets();
  const std::scoped_lock lock(known.mutex);
  std::vector<std::string>& values = known.longest_first;
  if (std::ranges::find(values, value_) == values.end()) {
    const auto shorter = std::ranges::find_if(values, [&](const std::string& v) { return v.size() < value_.size(); });
    values.insert(shorter, value_);
  }
}

bool Secret::matches(std::string_view guess) const { return equals_in_constant_time(value_, guess); }

std::string redact(std::string_view text) {
  std::string masked(text);
  KnownSecrets& known = known_secrets();
  const std::scoped_lock lock(known.mutex);
  for (const std::string& value : known.longest_first) {
    if (contains(masked, value)) {
      masked = replace_all(masked, value, "***");
    }
  }
  return masked;
}

bool names_a_credential(std::string_view name) {
  constexpr std::array words{"token", "secret", "key", "pass", "auth", "sig", "cred", "hook", "cookie", "session"};
  const std::string lower = to_lower(name);
  return std::ranges::any_of(words, [&](const char* word) { return contains(lower, word); });
}

}  // namespace regressbot
