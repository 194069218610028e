#include "core/log.h"

#include <array>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/json.h"
#include "core/secret.h"
#include "core/utf8.h"

namespace regressbot::logging {
namespace {

constexpr std::array spdlog_levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};

struct Log {
  Log() { logger.set_pattern("%v"); }

  spdlog::logger logger{"regressbot", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Style style = Style::plain;
};

Log& the_log() {
  static Log log;
  return log;
}

}  // namespace

void configure(Level lowest, Style style) {
  constexpr std::array patterns{"%v", "%Y-%m-%dT%TZ %-7l %v",
                                R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%v})"};
  Log& log = the_log();
  log.style = style;
  log.logger.set_level(spdlog_levels[static_cast<size_t>(lowest)]);
  log.logger.set_pattern(patterns[static_cast<size_t>(style)], spdlog::pattern_time_type::utc);
}

void write(Level level, std::string_view message) {
  Log& log = the_log();
  std::string line = printable(redact(message));
  if (log.style == Style::json) {
    line = dump_json(line);
  } else if (log.style == Style::plain && level >= Level::warning) {
    line.insert(0, level == Level::error ? "error: " : "warning: ");
  }
  log.logger.log(spdlog_levels[static_cast<size_t>(level)], spdlog::string_view_t(line));
}

}  // namespace regressbot::logging
