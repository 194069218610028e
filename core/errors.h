#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "core/secret.h"
#include "core/time.h"

namespace regressbot {

// An error whose text is fit to show: it names the input, the place and the cause, and holds no secret.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : std::runtime_error(redact(message)) {}
};

// Bad usage, config or input. Trying again with the same input cannot help.
class InputError : public Error {
 public:
  using Error::Error;
};

// Something outside did not answer as it should. A later try may work.
class UnavailableError : public Error {
 public:
  explicit UnavailableError(const std::string& message, std::optional<Duration> retry_after = std::nullopt)
      : Error(message), retry_after_(retry_after) {}

  // How long the other side asked us to stay away.
  std::optional<Duration> retry_after() const { return retry_after_; }

 private:
  std::optional<Duration> retry_after_;
};

}  // namespace regressbot
