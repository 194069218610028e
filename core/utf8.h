#pragma once

#include <string>
#include <string_view>

namespace regressbot {

bool is_valid_utf8(std::string_view bytes);

// `bytes` with each invalid byte replaced by U+FFFD.
std::string to_valid_utf8(std::string_view bytes);

// One line of valid UTF-8 that cannot steer a terminal: line breaks and tabs become spaces, and other control
// characters, those that turn the text's direction included, become U+FFFD.
std::string printable(std::string_view bytes);

size_t count_characters(std::string_view text);

// At most `max_bytes` of `text`, cut between characters and ending in "…" if anything was left out.
std::string shorten(std::string_view text, size_t max_bytes);

// A whole text file as UTF-8 without a byte-order mark, whether it was saved as UTF-8, UTF-16, UTF-32 or Windows-1252.
std::string decode_text(std::string bytes);

// Converts from an encoding that iconv knows. What cannot be converted becomes U+FFFD.
std::string convert_to_utf8(std::string_view bytes, const char* encoding);

// "UTF-16LE" or its like if a file that starts with these bytes has wide characters, else null.
const char* wide_encoding_of(std::string_view head);

}  // namespace regressbot
