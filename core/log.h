#pragma once

#include <string_view>
#include <utility>

#include <fmt/core.h>

// Logs go to standard error, a line each, with secrets masked and control characters removed.
namespace regressbot::logging {

enum class Level { debug, info, warning, error };

enum class Style {
  plain,  // for a command that a person runs: the message alone
  text,   // for the daemon: time, level and message
  json,   // an object a line
};

// Call before any thread starts.
void configure(Level lowest, Style style);

void write(Level level, std::string_view message);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::debug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::info, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::warning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::error, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace regressbot::logging
