#pragma once

#include <cstddef>
#include <string_view>

namespace regressbot::formats {

// Follows a start tag that is too long to arrive in one piece. libxml2 holds such a tag whole and rescans it for every
// piece, so one attribute with a whole log in it would take quadratic time unless the rest of its value is left out.
class LongTag {
 public:
  // `tag` is all of the unfinished tag that the parser holds.
  void follow(std::string_view tag) {
    for (; scanned_ < tag.size(); ++scanned_) {
      const char c = tag[scanned_];
      if (quote_ == 0 && (c == '"' || c == '\'')) {
        quote_ = c;
        value_start_ = scanned_;
        ++values_;
      } else if (c == quote_) {
        quote_ = 0;
      }
    }
  }

  size_t values() const { return values_; }

  // `piece` without any start of it that would make the open value longer than `longest_value`.
  std::string_view cut(std::string_view piece, size_t longest_value) const {
    if (quote_ == 0 || scanned_ - value_start_ <= longest_value) {
      return piece;
    }
    const size_t end = piece.find(quote_);
    return end == std::string_view::npos ? std::string_view() : piece.substr(end);
  }

 private:
  size_t scanned_ = 0;
  size_t value_start_ = 0;
  size_t values_ = 0;
  char quote_ = 0;
};

}  // namespace regressbot::formats
