#include "core/utf8.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include <fmt/core.h>
#include <iconv.h>

#include "core/errors.h"

namespace regressbot {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view replacement_character = "\uFFFD";

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

struct Character {
  char32_t code = 0;
  size_t bytes = 0;  // 0: not valid
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) {
    return {lead, 1};
  }
  const size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size) {
    return {};
  }
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!is_continuation(byte)) {
      return {};
    }
    code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::array<char32_t, 5> lowest_code{0, 0, 0x80, 0x800, 0x10000};
  const bool valid = code >= lowest_code[size] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return valid ? Character{code, size} : Character{};
}

// Calls `visit` with each character and its bytes; an invalid byte comes alone.
template <typename Visit>
void for_each_character(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const Character character = first_character(text);
    const size_t size = std::max<size_t>(character.bytes, 1);
    visit(character, text.substr(0, size));
    text.remove_prefix(size);
  }
}

bool is_ascii(std::string_view bytes) {
  uint64_t all = 0;
  for (; bytes.size() >= sizeof all; bytes.remove_prefix(sizeof all)) {
    uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    all |= word;
  }
  for (const char byte : bytes) {
    all |= static_cast<unsigned char>(byte);
  }
  return (all & 0x8080808080808080) == 0;
}

bool is_control(char32_t code) {
  const bool turns_direction = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || turns_direction;
}

}  // namespace

bool is_valid_utf8(std::string_view bytes) {
  bool valid = true;
  for_each_character(bytes, [&](Character character, std::string_view) { valid &= character.bytes != 0; });
  return valid;
}

std::string to_valid_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) {
    return std::string(bytes);
  }
  std::string text;
  for_each_character(bytes, [&](Character character, std::string_view raw) {
    text += character.bytes == 0 ? replacement_character : raw;
  });
  return text;
}

std::string printable(std::string_view bytes) {
  std::string text;
  for_each_character(bytes, [&](Character character, std::string_view raw) {
    if (character.code == '\n' || character.code == '\r' || character.code == '\t') {
      text += ' ';
    } else {
      text += is_control(character.code) ? replacement_character : raw;
    }
  });
  return text;
}

size_t count_characters(std::string_view text) { return text.size() - std::ranges::count_if(text, is_continuation); }

std::string shorten(std::string_view text, size_t max_bytes) {
  constexpr std::string_view ellipsis = "…";
  if (text.size() <= max_bytes) {
    return std::string(text);
  }
  if (max_bytes < ellipsis.size()) {
    return {};
  }
  size_t end = max_bytes - ellipsis.size();
  while (end > 0 && is_continuation(text[end])) {
    --end;
  }
  return std::string(text.substr(0, end)).append(ellipsis);
}

const char* wide_encoding_of(std::string_view head) {
  if (head.starts_with("\xFF\xFE\0\0"sv)) {
    return "UTF-32LE";
  }
  if (head.starts_with("\0\0\xFE\xFF"sv)) {
    return "UTF-32BE";
  }
  const auto is_ascii_pair = [&](size_t zero) {
    return head.size() >= 4 && head[zero] == 0 && head[zero + 2] == 0 && head[1 - zero] != 0 && head[3 - zero] != 0;
  };
  if (head.starts_with("\xFF\xFE") || is_ascii_pair(1)) {
    return "UTF-16LE";
  }
  return head.starts_with("\xFE\xFF") || is_ascii_pair(0) ? "UTF-16BE" : nullptr;
}

std::string convert_to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    throw InputError(fmt::format("this system cannot read the encoding {}", encoding));
  }
  const std::string_view name = encoding;
  const size_t unit = name.starts_with("UTF-32") ? 4 : name.starts_with("UTF-16") ? 2 : 1;
  std::string text;
  std::array<char, 16384> buffer{};
  char* input = const_cast<char*>(bytes.data());
  for (size_t left = bytes.size(); left > 0;) {
    char* output = buffer.data();
    size_t room = buffer.size();
    const bool stuck = iconv(converter, &input, &left, &output, &room) == static_cast<size_t>(-1) && errno != E2BIG;
    text.append(buffer.data(), output);
    if (stuck) {
      text += replacement_character;
      input += std::min(unit, left);
      left -= std::min(unit, left);
    }
  }
  iconv_close(converter);
  return text;
}

std::string decode_text(std::string bytes) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (const char* encoding = wide_encoding_of(bytes)) {
    bytes = convert_to_utf8(bytes, encoding);
  } else if (!is_ascii(bytes)) {
    size_t invalid = 0;
    size_t multibyte = 0;
    for_each_character(bytes, [&](Character character, std::string_view) {
      invalid += character.bytes == 0 ? 1 : 0;
      multibyte += character.bytes > 1 ? 1 : 0;
    });
    // One stray byte in a UTF-8 file must not respell every other name in it.
    if (invalid > 0) {
      bytes = multibyte >= invalid ? to_valid_utf8(bytes) : convert_to_utf8(bytes, "WINDOWS-1252");
    }
  }
  if (bytes.starts_with(byte_order_mark)) {
    bytes.erase(0, byte_order_mark.size());
  }
  return bytes;
}

}  // namespace regressbot
