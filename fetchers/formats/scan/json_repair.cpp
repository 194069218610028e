#include "fetchers/formats/scan/json_repair.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>
#include <unicode/utf8.h>

#include "core/text.h"

namespace regressbot::formats {
namespace {

constexpr std::string_view escaped_replacement = "\\ufffd";

bool is_not_finite(std::string_view word) {
  constexpr std::array<std::string_view, 3> words{"nan", "inf", "infinity"};
  word.remove_prefix(word.starts_with('-') ? 1 : 0);
  return std::ranges::any_of(words, [&](std::string_view each) { return equals_ignoring_case(word, each); });
}

}  // namespace

std::string& JsonRepair::repair(std::string_view piece) {
  output_.clear();
  for (const char c : piece) {
    if (!in_string_) {
      take_outside(c);
    } else if (escape_.empty()) {
      take_in_string(c);
    } else {
      take_in_escape(c);
    }
  }
  return output_;
}

void JsonRepair::take_outside(char c) {
  constexpr size_t longest_word = 10;
  ++size_;
  if ((c == '-' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z')) && word_.size() < longest_word) {
    word_ += c;
    return;
  }
  if (!word_.empty()) {
    output_ += is_not_finite(word_) ? std::string_view("null") : word_;
    word_.clear();
  }
  // To the parser a NUL is the end of the input.
  output_ += c == '\0' || c == '\x1A' ? ' ' : c;
  if (c == '"') {
    in_string_ = true;
    is_cutting_ = false;
    size_ = 0;
  }
}

void JsonRepair::take_in_string(char c) {
  if (c == '\\') {
    escape_ = c;
  } else if (c == '"') {
    put("");
    output_ += c;
    in_string_ = false;
    size_ = 0;
  } else if (static_cast<unsigned char>(c) < 0x20 && c != '\n') {
    put(fmt::format("\\u{:04x}", static_cast<int>(c)));
  } else {
    put({&c, 1});
  }
}

void JsonRepair::take_in_escape(char c) {
  constexpr size_t unicode_escape_size = 6;
  escape_ += c;
  if (escape_[1] == 'u' && escape_.size() < unicode_escape_size) {
    return;
  }
  const std::string escape = std::exchange(escape_, {});
  const char surrogate = escape[1] == 'u' && (escape[2] | 0x20) == 'd' ? static_cast<char>(escape[3] | 0x20) : '0';
  if (surrogate >= 'c') {
    put(high_surrogate_.empty() ? std::string(escaped_replacement) : std::exchange(high_surrogate_, {}) + escape);
  } else if (surrogate >= '8') {
    put("");
    high_surrogate_ = escape;
  } else {
    put(escape);
  }
}

// `character` is one byte or one escape; either way it adds at least a byte to the string.
void JsonRepair::put(std::string_view character) {
  if (!high_surrogate_.empty()) {
    high_surrogate_.clear();
    put(escaped_replacement);
  }
  if (!character.empty()) {
    is_cutting_ = is_cutting_ || (size_++ > longest_string_ && !U8_IS_TRAIL(character.front()));
    output_ += is_cutting_ ? "" : character;
  }
}

}  // namespace regressbot::formats
