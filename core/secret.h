#pragma once

#include <string>
#include <string_view>

namespace regressbot {

// A token, password or webhook URL. It has no way to be printed, and making one teaches `redact` its value.
class Secret {
 public:
  Secret() = default;
  explicit Secret(std::string value);

  const std::string& reveal() const { return value_; }
  bool empty() const { return value_.empty(); }

  // Compares in a time that does not depend on where the two differ.
  bool matches(std::string_view guess) const;

 private:
  std::string value_;
};

// `text` with every secret known to this process replaced by "***". Thread-safe.
std::string redact(std::string_view text);

// Whether a variable, header or query parameter of this name is likely to hold a credential.
bool names_a_credential(std::string_view name);

}  // namespace regressbot
