#pragma once

#include <string>
#include <string_view>

// Pages and spreadsheets are full of no-break spaces. In a file saved as Windows-1252 each is read as U+FFFD, and so is
// every other character outside ASCII.
namespace regressbot::formats {

// `text` with narrow and no-break spaces as plain ones.
std::string with_plain_spaces(std::string_view text);

// For a header, a status or a time, never for a name: trimmed, and with U+FFFD as a space too. It stays in "250�s",
// which may be seconds or microseconds, so that no time is read from it.
std::string plain_cell(std::string_view cell);

// The regular expression with each space matching U+FFFD too. It must have no space between square brackets.
std::string matching_any_space(std::string_view expression);

}  // namespace regressbot::formats
