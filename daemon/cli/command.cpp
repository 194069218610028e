#include "daemon/cli/command.h"

#include <fmt/core.h>

#include "core/errors.h"

namespace regressbot::cli {

std::string Option::usage() const {
  return (follows_dashes ? "-- " : "") + name + (value.empty() ? "" : " " + value) + (many ? "..." : "");
}

void Arguments::set(const Option& option, std::vector<std::string> given) {
  if (given.empty()) {
    fallbacks_[option.name] = option.fallback;
  } else {
    given_[option.name] = std::move(given);
  }
}

bool Arguments::has(std::string_view name) const { return given_.contains(name); }

std::string Arguments::text(std::string_view name) const {
  if (const auto given = given_.find(name); given != given_.end()) {
    return given->second.back();
  }
  const auto fallback = fallbacks_.find(name);
  return fallback == fallbacks_.end() ? "" : fallback->second;
}

std::vector<std::string> Arguments::texts(std::string_view name) const {
  const auto given = given_.find(name);
  return given == given_.end() ? std::vector<std::string>() : given->second;
}

std::optional<Duration> Arguments::duration(std::string_view name) const {
  constexpr double century = 100 * 365.25 * 24 * 3600;
  const std::string value = text(name);
  if (value.empty() && !has(name)) {
    return std::nullopt;
  }
  const std::optional<double> seconds = value == "0" ? 0 : parse_seconds(value);
  if (!seconds || *seconds < 0 || *seconds > century) {
    throw InputError(fmt::format("{}: '{}' is not a length of time such as 30s, 12h or 7d", name, value));
  }
  return from_seconds(*seconds);
}

std::string Command::usage() const {
  std::string line = "regressbot " + name;
  std::string last;
  for (const Option& option : options) {
    if (option.follows_dashes) {
      last = " [" + option.usage() + "]";
    } else if (option.required) {
      line += " " + option.usage();
    } else if (option.is_positional()) {
      line += " [" + option.usage() + "]";
    }
  }
  return line + " [OPTIONS]" + last;
}

Option config_option() {
  return {.name = "--config", .value = "FILE", .help = "The config file; also -c", .fallback = "regressbot.toml"};
}

Option json_option() { return {.name = "--json", .help = "Print JSON"}; }

std::vector<Option> with_server_options(std::vector<Option> options) {
  options.push_back({.name = "--server",
                     .value = "URL",
                     .help = "Ask the daemon there, with the token in REGRESSBOT_TOKEN; also REGRESSBOT_SERVER"});
  options.push_back({.name = "--retry-for",
                     .value = "DURATION",
                     .help = "How long to keep trying a server that is down",
                     .fallback = "30s"});
  return options;
}

}  // namespace regressbot::cli
