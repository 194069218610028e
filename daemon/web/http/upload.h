#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace regressbot::web {

// A request's body: written as it arrives, then read once. A large one waits in a nameless temporary file, so that
// many jobs can upload at once without filling the memory. Throws UnavailableError if that file cannot be used.
class Upload {
 public:
  void append(std::string_view bytes);
  size_t size() const { return size_; }

  // Fills the start of `buffer` with the next bytes and returns how many; 0 at the end.
  size_t read(std::span<char> buffer);
  std::string read_all();

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  std::string head_;
  std::unique_ptr<std::FILE, Closer> rest_;
  size_t size_ = 0;
  size_t position_ = 0;
};

}  // namespace regressbot::web
