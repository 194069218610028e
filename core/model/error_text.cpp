#include "core/model/error_text.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot {
namespace {

constexpr std::string_view gap = "…";

// The end gets at most this part of the room.
constexpr size_t parts_for_the_end = 4;

// Chained exceptions end with their root, in Java and in Python. Otherwise the first complaint is the cause.
std::optional<size_t> line_of_cause(std::span<const std::string_view> lines) {
  static const Pattern exception(R"(^(?:\s*Caused by: |E {2,})?[\w.$]*(?:Error|Exception)(?::|$)|^\s*Caused by: )");
  static const Pattern complaint(
      R"(^E {2,}\S|^panic: |panicked at|(?i:\b(?:fatal|error)(?:\[\w+\])?:|assert\w* .*failed)|: Failure$|Sanitizer: )");
  for (size_t end = lines.size(); end > 0; --end) {
    if (exception.found_in(lines[end - 1])) {
      return end - 1;
    }
  }
  const auto first = std::ranges::find_if(lines, [](std::string_view line) { return complaint.found_in(line); });
  return first == lines.end() ? std::nullopt : std::optional<size_t>(first - lines.begin());
}

}  // namespace

std::string_view without_captured_output(std::string_view error) {
  const size_t heading = error.find(captured_output_heading);
  return heading == std::string_view::npos ? error : trim(error.substr(0, heading));
}

std::string cut_error(std::string_view error, size_t most_bytes, size_t most_lines) {
  if (error.size() <= most_bytes && static_cast<size_t>(std::ranges::count(error, '\n')) < most_lines) {
    return std::string(error);
  }
  const std::vector<std::string_view> lines = split(error, '\n');
  if (lines.size() == 1) {
    return shorten(error, most_bytes);
  }
  std::map<size_t, std::string> kept;
  size_t bytes = 3 * (gap.size() + 1);
  const auto keep = [&](size_t line, size_t byte_limit, size_t line_limit) {
    std::string text = shorten(lines[line], most_bytes / 3);
    if (!kept.contains(line) && bytes + text.size() < byte_limit && kept.size() < line_limit) {
      bytes += text.size() + 1;
      kept[line] = std::move(text);
    }
    return kept.contains(line);
  };
  keep(0, most_bytes, most_lines);
  const size_t own_lines = split(without_captured_output(error), '\n').size();
  if (const std::optional<size_t> cause = line_of_cause(std::span(lines).first(own_lines))) {
    keep(*cause, most_bytes, most_lines);
    keep(std::min(*cause + 1, lines.size() - 1), most_bytes, most_lines);
  }
  const size_t end_bytes = std::min(bytes + most_bytes / parts_for_the_end, most_bytes);
  const size_t end_lines = most_lines < 10 ? 0 : kept.size() + most_lines / parts_for_the_end;
  for (size_t line = lines.size() - 1; line > 0 && keep(line, end_bytes, end_lines);) {
    --line;
  }
  if (own_lines < lines.size() && kept.rbegin()->first > own_lines) {
    keep(own_lines, most_bytes, most_lines);
  }
  for (size_t line = 1; line < own_lines && keep(line, most_bytes, most_lines);) {
    ++line;
  }
  std::vector<std::string> parts;
  size_t next = 0;
  for (auto& [line, text] : kept) {
    if (std::exchange(next, line + 1) != line) {
      parts.emplace_back(gap);
    }
    parts.push_back(std::move(text));
  }
  if (next < lines.size()) {
    parts.emplace_back(gap);
  }
  return shorten(join(parts, "\n"), most_bytes);
}

}  // namespace regressbot
