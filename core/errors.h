#pragma once

#include <optional>
#include <stdexcept>
#include <stop_token>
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

// The input is past one of the Limits. Unlike a broken report, it takes its whole folder or archive with it.
class OverLimit : public InputError {
 public:
  using InputError::InputError;
};

// The input is a whole report that lists no tests.
class NoResults : public InputError {
 public:
  using InputError::InputError;
};

// A file that is named like a report and has nothing in it.
class EmptyFile : public InputError {
 public:
  using InputError::InputError;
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

// Ends a poll that was told to stop.
inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) {
    throw UnavailableError("the poll was stopped");
  }
}

}  // namespace regressbot
