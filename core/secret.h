#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace regressbot {

// A token, password or webhook URL. It has no way to be printed, and making one teaches `redact` its value.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string value);

  // For a token that expires: `redact` knows it only while a copy of the result lives.
  static Secret short_lived(std::string value);

  const std::string& reveal() const { return *value_; }
  bool empty() const { return value_->empty(); }

  // Compares in a time that does not depend on where the two differ.
  bool matches(std::string_view guess) const;

 private:
  std::shared_ptr<const std::string> value_ = std::make_shared<const std::string>();
};

// `text` with "***" for every secret known to this process, every password in a URL, and every token of a well-known
// shape. Thread-safe.
std::string redact(std::string_view text);

// Whether a variable, header or query parameter of this name is likely to hold a credential.
bool names_a_credential(std::string_view name);

}  // namespace regressbot
