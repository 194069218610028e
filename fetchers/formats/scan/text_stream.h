#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/utf8.h"
#include "fetchers/formats/read.h"

namespace regressbot::formats {

// A file as UTF-8 with LF line breaks, a piece at a time. No character is split between pieces.
class TextStream {
 public:
  explicit TextStream(ByteStream bytes);

  // The first piece, of about 128 KiB. Valid until `next` has been called twice.
  std::string_view head() const { return piece_; }

  // Whether the head is all there is.
  bool is_short() const { return ended_; }

  // Empty at the end. Valid until the next call.
  std::string_view next();

  const TextDecoder& decoder() const { return decoder_; }

 private:
  void load_piece();
  void unify_line_breaks();

  ByteStream bytes_;
  std::string piece_;
  bool ended_;
  TextDecoder decoder_;
  bool after_cr_ = false;
  bool head_given_ = false;
};

// Of a line far longer than `longest_line` it gives only a start, which is still longer than that.
class LineReader {
 public:
  LineReader(TextStream& text, size_t longest_line) : text_(text), longest_line_(longest_line) {}

  // Without the line break. Valid until the next call.
  std::optional<std::string_view> next();

  size_t number() const { return number_; }

  // Whether the latest line ran into the end of the input, as the last line of a cut-off file does.
  bool is_unterminated() const { return unterminated_; }

 private:
  TextStream& text_;
  size_t longest_line_;
  std::string_view rest_;
  std::string line_;
  size_t number_ = 0;
  bool unterminated_ = false;
};

}  // namespace regressbot::formats
