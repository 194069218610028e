#include "core/secret.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "core/crypto.h"
#include "core/pattern.h"
#include "core/text.h"

namespace regressbot {
namespace {

// Masking anything shorter would garble ordinary words.
constexpr size_t shortest_masked_secret = 6;

struct KnownSecrets {
  std::mutex mutex;
  std::vector<std::weak_ptr<const std::string>> longest_first;  // so that a URL is masked whole, not around its token
  std::map<std::string, std::shared_ptr<const std::string>> kept_for_good;

  void add(const std::shared_ptr<const std::string>& value) {
    std::erase_if(longest_first, [](const auto& each) { return each.expired(); });
    const auto shorter = std::ranges::find_if(longest_first, [&](const auto& each) {
      const auto other = each.lock();
      return other && other->size() < value->size();
    });
    if (value->size() >= shortest_masked_secret) {
      longest_first.insert(shorter, value);
    }
  }
};

KnownSecrets& known_secrets() {
  static KnownSecrets secrets;
  return secrets;
}

std::string mask_well_known_shapes(std::string text) {
  static const Pattern url_password(R"((://[^\s/:@"'<>]*:)[^\s/"<>]+@)");
  static const Pattern after_its_name(
      R"(((?i:authorization)["']?[:=] *["']?(?i:bearer|basic|token) +|hooks\.slack\.com/services/))"
      R"([\w+/=.~-]{8,})");
  static const Pattern token(
      R"(\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|gl(?:pat|cbt|dt|rt|ptt)-[\w.-]{20,})"  // GitHub, GitLab
      R"(|xox[abeprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|ya29\.[\w.-]{30,})"     // Slack, AWS, Google
      R"(|[sr]k_(?:live|test)_[A-Za-z0-9]{20,}|sk-(?:proj-|ant-)[\w-]{30,}|sk-[A-Za-z0-9]{32,})"   // Stripe and others
      R"(|npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}))"          // registries, JWT
      R"(|-----BEGIN [A-Z ]*PRIVATE KEY-----[\sA-Za-z0-9+/=\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?)"
      R"(|(?m:^[ \t]*[A-Za-z0-9+/=]+\r?\n)+[ \t]*-----END [A-Z ]*PRIVATE KEY-----)");  // its start was cut off
  text = url_password.replace_all(std::move(text), "\\1***@");
  text = after_its_name.replace_all(std::move(text), "\\1***");
  return token.replace_all(std::move(text), "***");
}

}  // namespace

Secret::Secret(std::string value) : value_(std::make_shared<const std::string>(std::move(value))) {
  KnownSecrets& known = known_secrets();
  const std::scoped_lock lock(known.mutex);
  if (known.kept_for_good.emplace(*value_, value_).second) {
    known.add(value_);
  }
}

Secret Secret::short_lived(std::string value) {
  Secret secret;
  secret.value_ = std::make_shared<const std::string>(std::move(value));
  KnownSecrets& known = known_secrets();
  const std::scoped_lock lock(known.mutex);
  known.add(secret.value_);
  return secret;
}

bool Secret::matches(std::string_view guess) const { return equals_in_constant_time(*value_, guess); }

std::string redact(std::string_view text) {
  std::string masked(text);
  {
    KnownSecrets& known = known_secrets();
    const std::scoped_lock lock(known.mutex);
    for (const auto& each : known.longest_first) {
      if (const auto value = each.lock(); value && contains(masked, *value)) {
        masked = replace_all(masked, *value, "***");
      }
    }
  }
  return mask_well_known_shapes(std::move(masked));
}

// An unknown kind of key counts as a credential, so the harmless words are the ones that are listed.
bool names_a_credential(std::string_view name) {
  static const Pattern harmless(
      "(?:build|plan|project|job|result|issue|repo|test|run|sort|cache|component)[_.-]?key|"
      "keyword|authors?(?:$|[^i])|assign|design|passed");
  static const Pattern telling("token|secret|key|pass|auth|sig|cred|hook|cookie|session");
  return telling.found_in(harmless.replace_all(to_lower(name), " "));
}

}  // namespace regressbot
