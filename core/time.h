#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace regressbot {

using Duration = std::chrono::milliseconds;
using TimePoint = std::chrono::sys_time<Duration>;

// RFC 3339. A space may stand for the "T", and the seconds or the whole time may be left out; no zone means UTC.
std::optional<TimePoint> parse_time(std::string_view text);

// "2026-12-01T03:00:00Z", with milliseconds if there are any.
std::string format_time(TimePoint time);

// "2026-12-01 03:00 UTC"
std::string format_time_for_people(TimePoint time);

// A sum of amounts with units, from "ns" to "w": "250ms", "1m 5s", "1h2m", "7 days".
std::optional<double> parse_seconds(std::string_view text);

// About three digits in the unit that fits: "840 ns", "250 ms", "3.5 s", "2m 5s", "3d 4h".
std::string format_seconds(double seconds);

// How many times as long something takes: "1.015×", "1.5×", "12×".
std::string format_ratio(double ratio);

inline double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }
inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}
inline std::string format_duration(Duration duration) { return format_seconds(to_seconds(duration)); }

}  // namespace regressbot
