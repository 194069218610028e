#include "fetchers/formats/scan/archive.h"

#include <algorithm>
#include <exception>
#include <memory>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include "core/text.h"
#include "core/utf8.h"
#include "fetchers/formats/limit_errors.h"
#include "fetchers/formats/scan/byte_stream.h"

namespace regressbot::formats {
namespace {

using namespace std::string_view_literals;

int compression_of(std::string_view head) {
  return head.starts_with("\x1F\x8B")                                        ? ARCHIVE_FILTER_GZIP
         : head.starts_with("\x28\xB5\x2F\xFD")                              ? ARCHIVE_FILTER_ZSTD
         : head.starts_with("\xFD\x37zXZ")                                   ? ARCHIVE_FILTER_XZ
         : head.starts_with("BZh") && contains(head.substr(0, 10), "1AY&SY") ? ARCHIVE_FILTER_BZIP2
                                                                             : ARCHIVE_FILTER_NONE;
}

class ArchiveReader {
 public:
  ArchiveReader(const ByteStream& bytes, Packing packing, int compression, const ReadOptions& options, Tally& tally)
      : bytes_(bytes), packing_(packing), options_(options), tally_(tally) {
    archive* reader = archive_.get();
    if (packing == Packing::compressed) {
      // Left to find the compression itself, libarchive would undo up to 25 layers at once, and none would be counted.
      check(archive_read_append_filter(reader, compression));
      archive_read_support_format_raw(reader);
      archive_read_support_format_empty(reader);
    } else if (packing == Packing::zip) {
      archive_read_support_format_zip_streamable(reader);
    } else {
      archive_read_support_format_tar(reader);
    }
    check(archive_read_open(reader, this, nullptr, supply, nullptr));
    // Compressed data that breaks before its first byte comes out is otherwise taken for an empty file.
    if (packing == Packing::compressed && archive_error_string(reader) != nullptr) {
      check(ARCHIVE_FATAL);
    }
  }

  void visit_all(const std::function<void(Entry)>& visit) {
    archive_entry* header = nullptr;
    while (check(archive_read_next_header(archive_.get(), &header)) != ARCHIVE_EOF) {
      if (packing_ != Packing::compressed && ++tally_.files > options_.limits.archive_entries) {
        refuse_over(Limit::archive_entries, options_.limits, options_.name);
      }
      if (archive_entry_size(header) > 0 &&
          static_cast<size_t>(archive_entry_size(header)) > options_.limits.unpacked_size) {
        refuse_over(Limit::unpacked_size, options_.limits, options_.name);
      }
      const ByteStream content = [this](std::span<char> buffer) { return read(buffer); };
      if (archive_entry_filetype(header) == AE_IFREG && archive_entry_hardlink(header) == nullptr) {
        visit({.path = path_of(header), .modified = archive_entry_mtime(header), .bytes = content});
      }
      // Unread bytes count against the size limit too, which bounds the time. If the archive is broken and `visit`
      // caught the error, it is thrown again here.
      drain(content);
    }
    check_end();
  }

 private:
  static la_ssize_t supply(archive* /*reader*/, void* self, const void** block) noexcept {
    auto* reader = static_cast<ArchiveReader*>(self);
    try {
      const std::string_view bytes = reader->next_block();
      *block = bytes.data();
      return static_cast<la_ssize_t>(bytes.size());
    } catch (...) {
      reader->fault_ = std::current_exception();
      return -1;
    }
  }

  // The buffer keeps the block before too: a zip's closing record starts up to 64 KiB before its end.
  std::string_view next_block() {
    constexpr size_t block_size = size_t{68} << 10;
    buffer_.erase(0, buffer_.size() - std::min(buffer_.size(), block_size));
    const size_t start = buffer_.size();
    fill(buffer_, start + block_size, bytes_);
    return std::string_view(buffer_).substr(start);
  }

  std::string path_of(archive_entry* header) const {
    const char* path = archive_entry_pathname_utf8(header);
    path = path != nullptr ? path : archive_entry_pathname(header);
    if (packing_ == Packing::compressed) {
      return {};
    }
    const std::string plain = replace_all(to_valid_utf8(path != nullptr ? path : "?"), "\\", "/");
    return plain.starts_with("./") ? plain.substr(2) : plain;
  }

  size_t read(std::span<char> buffer) {
    const la_ssize_t count = fault_ ? ARCHIVE_FATAL : archive_read_data(archive_.get(), buffer.data(), buffer.size());
    // A wrong checksum is only a warning to libarchive.
    check(count < 0 ? ARCHIVE_FATAL : ARCHIVE_OK);
    // A tar's files were counted as it came out of its compression, but the holes of a sparse file were not.
    tally_.unpacked_bytes += packing_ == Packing::tar ? 0 : count;
    given_ += count;
    if (std::max(tally_.unpacked_bytes, given_) > options_.limits.unpacked_size) {
      refuse_over(Limit::unpacked_size, options_.limits, options_.name);
    }
    return count;
  }

  int check(int status) {
    if (status < ARCHIVE_WARN && !fault_) {
      const char* cause = archive_error_string(archive_.get());
      fault_ =
          std::make_exception_ptr(InputError(fmt::format("{}: a broken or cut-off archive: {}", options_.name,
                                                         printable(trim(cause != nullptr ? cause : "unreadable")))));
    }
    if (fault_) {
      std::rethrow_exception(fault_);
    }
    return status;
  }

  // libarchive takes an archive that is cut between two files for a whole one.
  void check_end() {
    while (!next_block().empty()) {
    }
    constexpr size_t zip_end_size = 22;
    const size_t zip_end = buffer_.rfind("PK\5\6");
    const bool is_whole = packing_ == Packing::zip
                              ? zip_end != std::string::npos && zip_end + zip_end_size <= buffer_.size()
                          : packing_ == Packing::tar ? buffer_.ends_with(std::string(1024, '\0'))
                                                     : true;
    if (!is_whole) {
      throw InputError(fmt::format("{}: cut off: the archive has no end", options_.name));
    }
  }

  const ByteStream& bytes_;
  Packing packing_;
  const ReadOptions& options_;
  Tally& tally_;
  std::string buffer_;
  size_t given_ = 0;
  std::exception_ptr fault_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

}  // namespace

Packing packing_of(std::string_view head) {
  constexpr size_t tar_mark_at = 257;
  if (head.starts_with("PK\3\4") || head.starts_with("PK\5\6")) {
    return Packing::zip;
  }
  if (compression_of(head) != ARCHIVE_FILTER_NONE) {
    return Packing::compressed;
  }
  const std::string_view mark = head.substr(std::min(head.size(), tar_mark_at));
  return mark.starts_with("ustar\0"sv) || mark.starts_with("ustar  \0"sv) ? Packing::tar : Packing::none;
}

void visit_archive(const ByteStream& bytes, Packing packing, const ReadOptions& options, Tally& tally,
                   const std::function<void(Entry)>& visit) {
  std::string head;
  fill(head, packing_mark_bytes, bytes);
  const int compression = compression_of(head);
  const ByteStream whole = rejoin(std::move(head), [&](std::span<char> buffer) { return bytes(buffer); });
  ArchiveReader(whole, packing, compression, options, tally).visit_all(visit);
}

}  // namespace regressbot::formats
