#include "fetchers/formats/scan/text_stream.h"

#include <algorithm>
#include <utility>

#include "fetchers/formats/scan/byte_stream.h"
#include "fetchers/formats/scan/declared_encoding.h"

namespace regressbot::formats {
namespace {

constexpr size_t piece_bytes = size_t{128} << 10;

// Read first, and searched for a declared encoding. Most files of a folder are smaller, and clearing a whole piece for
// each would take longer than reading it.
constexpr size_t opening_bytes = size_t{8} << 10;

}  // namespace

TextStream::TextStream(ByteStream bytes)
    : bytes_(std::move(bytes)),
      ended_(!fill(piece_, opening_bytes, bytes_)),
      decoder_(piece_, declared_encoding(piece_)) {
  load_piece();
}

std::string_view TextStream::next() {
  if (std::exchange(head_given_, true)) {
    piece_.clear();
    load_piece();
  }
  return piece_;
}

void TextStream::load_piece() {
  do {
    ended_ = ended_ || !fill(piece_, piece_bytes, bytes_);
    piece_ = decoder_.decode(std::move(piece_), ended_);
    unify_line_breaks();
  } while (piece_.empty() && !ended_);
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
