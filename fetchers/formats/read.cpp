#include "fetchers/formats/read.h"

#include "fetchers/formats/collection.h"
#include "fetchers/formats/scan/byte_stream.h"

namespace regressbot::formats {
namespace {

Report read_one_file(Entry file, const ReadOptions& options) {
  Collection collection(options);
  collection.read_whole(std::move(file));
  return std::move(collection).finish();
}

}  // namespace

Report read_report(std::string_view bytes, const ReadOptions& options) {
  return read_one_file({.size = bytes.size(), .bytes = stream_of(bytes)}, options);
}

Report read_report(const ByteStream& stream, const ReadOptions& options) {
  return read_one_file({.bytes = [&](std::span<char> buffer) { return stream(buffer); }}, options);
}

}  // namespace regressbot::formats
