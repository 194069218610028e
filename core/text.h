#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace regressbot {

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);  // ASCII letters only
bool equals_ignoring_case(std::string_view a, std::string_view b);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Appends those of `more` that `list` lacks.
void add_distinct(std::vector<std::string>& list, std::span<const std::string> more);

// The first line that is not blank, trimmed.
std::string_view first_line(std::string_view text);

// The whole of `text` as a number, or nothing.
std::optional<int64_t> parse_integer(std::string_view text);
std::optional<double> parse_double(std::string_view text);

// "1 test", "1,204 tests". `plural` defaults to `noun` with an "s".
std::string count_of(size_t count, std::string_view noun, std::string_view plural = {});

// Whether `a` sorts before `b` when runs of digits count as numbers, so that "run9" comes before "run10".
bool natural_less(std::string_view a, std::string_view b);

// `*` matches any text and `?` one byte; a backslash makes the next character plain. Brackets are always plain,
// because test names are full of them.
bool glob_matches(std::string_view glob, std::string_view text);
std::string glob_escape(std::string_view text);

size_t edit_distance(std::string_view a, std::string_view b);

// The choice that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest_word(std::string_view word, std::span<const std::string> choices);

}  // namespace regressbot
