#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "fetchers/formats/read.h"
#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// A file of a folder or an archive.
struct Entry {
  std::string path;      // inside it, with "/" between the parts
  int64_t modified = 0;  // seconds since 1970
  size_t size = 0;       // only for a file that is not packed, and 0 if unknown
  ByteStream bytes;
};

enum class Packing { none, compressed, zip, tar };

inline constexpr size_t packing_mark_bytes = 512;

// How a file that starts with these `packing_mark_bytes` is packed. Compressed is gzip, zstd, xz or bzip2.
Packing packing_of(std::string_view head);

// Streams each regular file of a zip or tar, or the one nameless file that a compressed one holds, to `visit`.
// Nothing is written to disk. Throws InputError if it is broken or cut off, and OverLimit.
void visit_archive(const ByteStream& bytes, Packing packing, const ReadOptions& options, Tally& tally,
                   const std::function<void(Entry)>& visit);

}  // namespace regressbot::formats
