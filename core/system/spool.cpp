#include "core/system/spool.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "core/errors.h"

namespace regressbot {
namespace {

[[noreturn]] void fail_to_spool() {
  throw UnavailableError("cannot keep the data in a temporary file: " + std::generic_category().message(errno));
}

// Null if it cannot be made. std::tmpfile would ignore $TMPDIR, and leave the file open in the commands that we run.
std::FILE* open_nameless_file() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "regressbot-XXXXXX";
  const int file = error ? -1 : mkostemp(name.data(), O_CLOEXEC);
  if (file < 0) {
    return nullptr;
  }
  unlink(name.c_str());
  return fdopen(file, "w+");
}

}  // namespace

void Spool::append(std::string_view bytes) {
  if (size_ <= bytes_in_memory && size_ + bytes.size() > bytes_in_memory) {
    rest_.reset(open_nameless_file());
  }
  if (!rest_) {
    head_ += bytes;
  } else if (std::fwrite(bytes.data(), 1, bytes.size(), rest_.get()) != bytes.size()) {
    fail_to_spool();
  }
  size_ += bytes.size();
}

size_t Spool::read(std::span<char> buffer) {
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

std::string Spool::read_up_to(size_t count) {
  std::string bytes(std::min(count, size_ - position_), '\0');
  for (std::span<char> room = bytes; !room.empty();) {
    room = room.subspan(read(room));
  }
  return bytes;
}

}  // namespace regressbot
