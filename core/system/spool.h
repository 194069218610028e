#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace regressbot {

// Bytes that are all written, then read once. Past `bytes_in_memory` they wait in a nameless file in $TMPDIR or /tmp,
// so that many transfers at once do not fill the memory. Where no such file can be made they stay in memory.
// Throws UnavailableError if the file cannot be written or read.
class Spool {
 public:
  static constexpr size_t bytes_in_memory = size_t{128} << 10;

  void append(std::string_view bytes);
  size_t size() const { return size_; }

  // Fills the start of `buffer` with the next bytes and returns how many; 0 at the end.
  size_t read(std::span<char> buffer);

  // The next `count` bytes, or all that are left if that is fewer.
  std::string read_up_to(size_t count);
  std::string read_all() { return read_up_to(size_); }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::string head_;
  std::unique_ptr<std::FILE, Closer> rest_;
  size_t size_ = 0;
  size_t position_ = 0;
};

}  // namespace regressbot
