#include "core/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace regressbot {
namespace {

char lower_ascii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

template <typename Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Removes the digits that `text` starts with, and returns them without leading zeros.
std::string_view take_digits(std::string_view& text) {
  std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  return digits;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_space(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), lower_ascii);
  return lower;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower_ascii, lower_ascii);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    joined.append(&part == parts.data() ? "" : separator).append(part);
  }
  return joined;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); !from.empty() && at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

void add_distinct(std::vector<std::string>& list, std::span<const std::string> more) {
  for (const std::string& each : more) {
    if (std::ranges::find(list, each) == list.end()) {
      list.push_back(each);
    }
  }
}

std::string_view first_line(std::string_view text) {
  text = trim(text);
  return trim(text.substr(0, text.find_first_of("\r\n")));
}

std::optional<int64_t> parse_integer(std::string_view text) { return parse_whole<int64_t>(text); }

std::optional<double> parse_double(std::string_view text) {
  const std::optional<double> value = parse_whole<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string count_of(size_t count, std::string_view noun, std::string_view plural) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) {
    text.insert(end - 3, ",");
  }
  text += ' ';
  if (count == 1) {
    return text.append(noun);
  }
  return plural.empty() ? text.append(noun).append("s") : text.append(plural);
}

bool natural_less(std::string_view a, std::string_view b) {
  const bool plainly_less = a < b;
  while (!a.empty() && !b.empty()) {
    if (is_ascii_digit(a.front()) && is_ascii_digit(b.front())) {
      const std::string_view x = take_digits(a);
      const std::string_view y = take_digits(b);
      if (x != y) {
        return std::pair(x.size(), x) < std::pair(y.size(), y);
      }
    } else if (a.front() != b.front()) {
      return a < b;
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() && b.empty() ? plainly_less : a.empty();
}

bool glob_matches(std::string_view glob, std::string_view text) {
  size_t in_glob = 0;
  size_t in_text = 0;
  std::optional<std::pair<size_t, size_t>> after_last_star;
  while (in_text < text.size()) {
    const bool more = in_glob < glob.size();
    const bool escaped = in_glob + 1 < glob.size() && glob[in_glob] == '\\';
    if (more && glob[in_glob] == '*') {
      after_last_star = {++in_glob, in_text};
    } else if (more && (glob[in_glob] == '?' || glob[escaped ? in_glob + 1 : in_glob] == text[in_text])) {
      in_glob += escaped ? 2 : 1;
      ++in_text;
    } else if (after_last_star) {
      in_glob = after_last_star->first;
      in_text = ++after_last_star->second;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == std::string_view::npos;
}

std::string glob_escape(std::string_view text) {
  std::string glob;
  for (const char c : text) {
    if (c == '*' || c == '?' || c == '\\') {
      glob += '\\';
    }
    glob += c;
  }
  return glob;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replaced = diagonal + (c == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> choices) {
  const std::string lower = to_lower(word);
  std::optional<std::string> nearest;
  size_t least = std::max<size_t>(3, word.size() / 2 + 1);
  for (const std::string& choice : choices) {
    if (const size_t distance = edit_distance(lower, to_lower(choice)); distance < least) {
      least = distance;
      nearest = choice;
    }
  }
  return nearest;
}

}  // namespace regressbot
