#include "fetchers/formats/scan/xml_repair.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include <unicode/unistr.h>
#include <unicode/utf16.h>

namespace regressbot::formats {
namespace {

constexpr size_t longest_reference = 12;
constexpr size_t block_bytes = 64;

bool is_forbidden_control(uint32_t code) { return code < 0x20 && code != '\t' && code != '\n' && code != '\r'; }

// Without branches and of a fixed length, so that the compiler uses vector instructions.
bool block_is_plain(const char* block) {
  uint8_t found = 0;
  for (size_t i = 0; i < block_bytes; ++i) {
    const auto byte = static_cast<uint8_t>(block[i]);
    const auto is = [byte](uint8_t other) { return static_cast<uint8_t>(byte == other); };
    found |= static_cast<uint8_t>((static_cast<uint8_t>(byte < 0x20) ^ (is('\t') | is('\n') | is('\r'))) | is('#') |
                                  is(0xEF));
  }
  return found == 0;
}

struct Fault {
  size_t start = 0;
  size_t size = 0;  // 0: there is none
  uint32_t code = 0;
};

// The "&#27;" or "&#x1B;" at `start`.
Fault reference_at(std::string_view text, size_t start) {
  const std::string_view rest = text.substr(start, longest_reference);
  const size_t end = rest.find(';');
  if (!rest.starts_with("&#") || end == std::string_view::npos) {
    return {};
  }
  const bool hex = rest[2] == 'x';
  uint32_t code = 0;
  const auto [stop, error] = std::from_chars(&rest[hex ? 3 : 2], &rest[end], code, hex ? 16 : 10);
  return error == std::errc() && stop == &rest[end] ? Fault{start, end + 1, code} : Fault{};
}

Fault fault_at(std::string_view text, size_t at) {
  constexpr uint32_t replacement = 0xFFFD;
  constexpr uint32_t pictures = 0x2400;
  const auto byte = static_cast<uint8_t>(text[at]);
  if (is_forbidden_control(byte)) {
    return {at, 1, pictures + byte};
  }
  if (byte == 0xEF && (text.substr(at, 3) == "\xEF\xBF\xBE" || text.substr(at, 3) == "\xEF\xBF\xBF")) {
    return {at, 3, replacement};
  }
  const Fault first = byte == '#' && at > 0 ? reference_at(text, at - 1) : Fault{};
  if (first.size > 0 && is_forbidden_control(first.code)) {
    return {first.start, first.size, pictures + first.code};
  }
  // Java tools write a character beyond U+FFFF as two references, one for each UTF-16 surrogate.
  if (U16_IS_LEAD(first.code)) {
    if (const Fault second = reference_at(text, first.start + first.size); U16_IS_TRAIL(second.code)) {
      return {first.start, first.size + second.size,
              static_cast<uint32_t>(U16_GET_SUPPLEMENTARY(first.code, second.code))};
    }
  }
  const bool forbidden =
      U_IS_SURROGATE(first.code) || first.code == 0xFFFE || first.code == 0xFFFF || first.code > 0x10FFFF;
  return forbidden ? Fault{first.start, first.size, replacement} : Fault{};
}

std::string_view repair(std::string_view text, std::string& repaired) {
  repaired.clear();
  size_t copied = 0;
  for (size_t block = 0; block < text.size(); block += block_bytes) {
    if (block + block_bytes <= text.size() && block_is_plain(&text[block])) {
      continue;
    }
    for (size_t at = block; at < std::min(block + block_bytes, text.size()); ++at) {
      if (const Fault fault = fault_at(text, at); fault.size > 0 && fault.start >= copied) {
        repaired.append(text, copied, fault.start - copied);
        // In UTF-8 rather than as a reference, which would stay as it is inside CDATA.
        icu::UnicodeString(static_cast<UChar32>(fault.code)).toUTF8String(repaired);
        copied = fault.start + fault.size;
      }
    }
  }
  return copied == 0 ? text : repaired.append(text, copied);
}

// How much of the end of `text` may belong with what follows.
size_t unfinished_end(std::string_view text) {
  size_t start = text.size();
  const size_t window = start - std::min(start, longest_reference);
  if (const size_t mark = text.substr(window).rfind('&'); mark != std::string_view::npos) {
    start = window + mark;
    const size_t before = text.rfind('&', start - 1);
    const Fault first = before < start ? reference_at(text, before) : Fault{};
    start = U16_IS_LEAD(first.code) && first.start + first.size == start ? before : start;
  } else {
    while (start > 0 && text.size() - start < 2 && text[start - 1] == ']') {
      --start;
    }
  }
  return text.size() - start;
}

}  // namespace

std::string_view RepairedXml::next() {
  while (true) {
    std::string_view piece = text_.next();
    const bool ended = piece.empty();
    if (!held_.empty()) {
      piece = joined_.assign(held_).append(piece);
    }
    held_ = piece.substr(piece.size() - (ended ? 0 : unfinished_end(piece)));
    piece.remove_suffix(held_.size());
    if (ended || !piece.empty()) {
      return repair(piece, repaired_);
    }
  }
}

}  // namespace regressbot::formats
