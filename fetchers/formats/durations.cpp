#include "fetchers/formats/durations.h"

#include <algorithm>
#include <string>

#include "core/text.h"
#include "core/time.h"

namespace regressbot::formats {
namespace {

// The last mark is the decimal one, unless it is there twice. So "1,234" is read as 1.234: tools that write a decimal
// comma are common, and a time of exactly 1234 seconds is not.
std::optional<double> parse_local_number(std::string_view text) {
  const size_t last = text.find_last_of(".,");
  const bool has_fraction = last != std::string_view::npos && text.find(text[last]) == last;
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (has_fraction && i == last) {
      plain += '.';
    } else if (!contains("., '", text.substr(i, 1))) {
      plain += text[i];
    } else if (std::min(text.find_first_not_of("0123456789", i + 1), text.size()) != i + 4) {
      return std::nullopt;
    }
  }
  return parse_double(plain);
}

// [[days.]hours:]minutes:seconds
std::optional<double> parse_clock_time(std::string_view text) {
  std::vector<std::string_view> parts = split(text, ':');
  std::optional<int64_t> days = 0;
  if (const size_t dot = parts.front().find('.'); dot != std::string_view::npos) {
    days = parse_integer(parts.front().substr(0, dot));
    parts.front().remove_prefix(dot + 1);
  }
  if (!days || parts.size() > 3 || contains(text, "-")) {
    return std::nullopt;
  }
  double seconds = 0;
  for (const std::string_view part : parts) {
    const std::optional<double> amount = parse_local_number(part);
    if (!amount) {
      return std::nullopt;
    }
    seconds = seconds * 60 + *amount;
  }
  return seconds + static_cast<double>(*days) * 86400;
}

}  // namespace

std::optional<double> parse_amount(std::string_view text) {
  if (const std::optional<double> plain = parse_double(text)) {
    return plain;
  }
  text = trim(text);
  if (text.empty() || text.size() > 64) {
    return std::nullopt;
  }
  if (contains(text, ":")) {
    return parse_clock_time(text);
  }
  if (const std::optional<double> number = parse_local_number(text)) {
    return number;
  }
  return parse_seconds(replace_all(text, ",", contains(text, ".") ? "" : "."));
}

}  // namespace regressbot::formats
