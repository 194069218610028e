#include "fetchers/formats/scan/text_stream.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/pattern.h"
#include "core/utf8.h"
#include "fetchers/formats/scan/byte_stream.h"

namespace regressbot::formats {
namespace {

constexpr size_t piece_bytes = size_t{128} << 10;

bool is_ascii(std::string_view bytes) {
  uint64_t all = 0;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    all |= word;
  }
  for (const char byte : bytes) {
    all |= static_cast<unsigned char>(byte);
  }
  return (all & 0x8080808080808080U) == 0;
}

// Only labels for which the bytes alone are not enough: Unicode and Windows-1252 are recognised without one.
std::string encoding_declared_in(std::string_view head) {
  static const Pattern label(
      R"((?i)^\s*<\?xml[^>]*encoding\s*=\s*["']((?:iso-8859-(?:[2-9]|1[0-6])|windows-125[013-8]|cp125[013-8]|)"
      R"(koi8-[ru]|shift_jis|windows-31j|euc-(?:jp|kr)|gb(?:k|2312|18030)|big5))["'])");
  return label.capture(head.substr(0, 256)).value_or("");
}

}  // namespace

TextStream::TextStream(ByteStream bytes) : bytes_(std::move(bytes)) {
  ended_ = !fill(raw_, 256, bytes_);
  wide_encoding_ = wide_encoding_of(raw_);
  declared_encoding_ = encoding_declared_in(raw_);
  load_piece();
  constexpr std::string_view byte_order_mark = "\uFEFF";
  while (piece_.starts_with(byte_order_mark)) {
    piece_.erase(0, byte_order_mark.size());
  }
}

std::string_view TextStream::next() {
  if (std::exchange(head_given_, true)) {
    load_piece();
  }
  return piece_;
}

void TextStream::load_piece() {
  // Most files of a folder are small, and clearing a whole piece for each would take longer than reading it.
  ended_ = ended_ || !fill(raw_, piece_bytes / 16, bytes_) || !fill(raw_, piece_bytes, bytes_);
  const size_t size = ended_ ? raw_.size() : whole_characters();
  std::swap(piece_, raw_);
  raw_.assign(piece_, size);
  piece_.resize(size);
  decode_piece();
  unify_line_breaks();
}

size_t TextStream::whole_characters() const {
  const auto byte_at = [&](size_t at) { return static_cast<unsigned char>(raw_[at]); };
  const size_t size = raw_.size();
  if (wide_encoding_ != nullptr) {
    const std::string_view name = wide_encoding_;
    const bool half_a_pair =
        name.starts_with("UTF-16") && (byte_at(size - (name.ends_with("LE") ? 1 : 2)) >> 2) == 0x36;
    return half_a_pair ? size - 2 : size;
  }
  // No encoding that we read has a byte below '0' inside a character.
  for (size_t end = size; end > size / 2; --end) {
    if (byte_at(end - 1) < '0') {
      return end;
    }
  }
  size_t end = size - 1;
  while (end > size - 4 && (byte_at(end) & 0xC0) == 0x80) {
    --end;
  }
  return end;
}

void TextStream::decode_piece() {
  if (wide_encoding_ != nullptr) {
    piece_ = convert_to_utf8(piece_, wide_encoding_);
  } else if (!is_ascii(piece_) && !is_valid_utf8(piece_)) {
    // Labels often lie, so valid UTF-8 is taken as UTF-8 whatever it is called.
    piece_ = declared_encoding_.empty() ? decode_text(std::move(piece_))
                                        : convert_to_utf8(piece_, declared_encoding_.c_str());
  }
}

void TextStream::unify_line_breaks() {
  if (!after_cr_ && piece_.find('\r') == std::string::npos) {
    return;
  }
  size_t size = 0;
  for (const char c : piece_) {
    if (!std::exchange(after_cr_, c == '\r') || c != '\n') {
      piece_[size++] = c == '\r' ? '\n' : c;
    }
  }
  piece_.resize(size);
}

std::optional<std::string_view> LineReader::next() {
  line_.clear();
  while (!rest_.empty() || !(rest_ = text_.next()).empty()) {
    const size_t size = std::min(rest_.find('\n'), rest_.size());
    if (line_.size() <= longest_line_) {
      line_ += rest_.substr(0, size);
    }
    rest_.remove_prefix(size);
    if (!rest_.empty()) {
      rest_.remove_prefix(1);
      ++number_;
      return line_;
    }
  }
  if (line_.empty()) {
    return std::nullopt;
  }
  unterminated_ = true;
  ++number_;
  return line_;
}

}  // namespace regressbot::formats
