#include "fetchers/formats/scan/byte_stream.h"

#include <array>
#include <utility>

namespace regressbot::formats {

ByteStream stream_of(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable {
    const size_t count = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(count);
    return count;
  };
}

bool fill(std::string& bytes, size_t size, const ByteStream& stream) {
  size_t filled = bytes.size();
  bytes.resize(std::max(size, filled));
  while (filled < size) {
    const size_t count = stream(std::span(bytes).subspan(filled));
    if (count == 0) {
      bytes.resize(filled);
      return false;
    }
    filled += count;
  }
  return true;
}

ByteStream rejoin(std::string head, ByteStream rest) {
  return [head = std::move(head), rest = std::move(rest), given = size_t{0}](std::span<char> buffer) mutable {
    if (given == head.size()) {
      return rest(buffer);
    }
    const size_t count = head.copy(buffer.data(), buffer.size(), given);
    given += count;
    return count;
  };
}

ByteStream watched(ByteStream stream, std::function<void(std::string_view)> watch) {
  return [stream = std::move(stream), watch = std::move(watch)](std::span<char> buffer) {
    const size_t count = stream(buffer);
    watch({buffer.data(), count});
    return count;
  };
}

void drain(const ByteStream& stream) {
  std::array<char, 16384> buffer{};
  while (stream(buffer) > 0) {
  }
}

}  // namespace regressbot::formats
