#pragma once

#include <string>
#include <string_view>

namespace regressbot::formats {

// Makes strict JSON, a piece at a time, of what test tools write: NaN and Infinity become null, half a surrogate pair
// becomes U+FFFD, and control characters in strings are escaped. It also cuts strings, which the parser holds whole.
class JsonRepair {
 public:
  explicit JsonRepair(size_t longest_string) : longest_string_(longest_string) {}

  // Valid until the next call.
  std::string& repair(std::string_view piece);

  size_t bytes_since_string() const { return in_string_ ? 0 : size_; }

 private:
  void take_outside(char c);
  void take_in_string(char c);
  void take_in_escape(char c);
  void put(std::string_view character);

  size_t longest_string_;
  std::string output_;
  std::string word_;
  std::string escape_;
  std::string high_surrogate_;
  size_t size_ = 0;  // bytes of the open string, or outside a string, bytes since the last one closed
  bool in_string_ = false;
  bool is_cutting_ = false;
};

}  // namespace regressbot::formats
