#include "daemon/web/http/upload.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>

#include "core/errors.h"

namespace regressbot::web {
namespace {

constexpr size_t bytes_in_memory = size_t{1} << 20;

[[noreturn]] void fail_to_spool() {
  throw UnavailableError("cannot keep the upload in a temporary file: " + std::generic_category().message(errno));
}

}  // namespace

void Upload::append(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ <= bytes_in_memory) {
    head_ += bytes;
    return;
  }
  if (!rest_) {
    rest_.reset(std::tmpfile());
    if (!rest_ || fcntl(fileno(rest_.get()), F_SETFD, FD_CLOEXEC) != 0) {
      fail_to_spool();
    }
  }
  if (std::fwrite(bytes.data(), 1, bytes.size(), rest_.get()) != bytes.size()) {
    fail_to_spool();
  }
}

size_t Upload::read(std::span<char> buffer) {
  size_t count = 0;
  if (position_ < head_.size()) {
    count = head_.copy(buffer.data(), buffer.size(), position_);
  } else if (position_ < size_) {
    if (position_ == head_.size() && std::fseek(rest_.get(), 0, SEEK_SET) != 0) {
      fail_to_spool();
    }
    count = std::fread(buffer.data(), 1, buffer.size(), rest_.get());
    if (std::ferror(rest_.get()) != 0) {
      fail_to_spool();
    }
  }
  position_ += count;
  return count;
}

std::string Upload::read_all() {
  std::string bytes(size_ - position_, '\0');
  for (std::span<char> room = bytes; !room.empty();) {
    room = room.subspan(read(room));
  }
  return bytes;
}

}  // namespace regressbot::web
