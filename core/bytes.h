#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace regressbot {

// Builds a binary record. Numbers are LEB128, and texts and arrays follow their length.
class ByteWriter {
 public:
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
      bytes_ += static_cast<char>(value | 0x80);
    }
    bytes_ += static_cast<char>(value);
  }

  void text(std::string_view value) {
    number(value.size());
    bytes_ += value;
  }

  // As the values lie in memory: only for caches, which another build or machine may throw away.
  template <typename Plain>
  void raw(std::span<const Plain> values) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    text({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reads what a ByteWriter wrote. Throws std::out_of_range past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  bool at_end() const { return rest_.empty(); }

  uint64_t number() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= static_cast<uint64_t>(byte & 0x7F) << shift;
      if (byte < 0x80) {
        break;
      }
    }
    return value;
  }

  std::string_view text() { return take(number()); }

  template <typename Plain>
  std::vector<Plain> raw() {
    const std::string_view bytes = text();
    std::vector<Plain> values(bytes.size() / sizeof(Plain));
    bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(Plain));
    return values;
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) {
      throw std::out_of_range("a record ends too soon");
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace regressbot
