#pragma once

#include <string>
#include <string_view>

#include "fetchers/formats/read.h"

namespace regressbot::formats {

// `bytes` must outlive the stream.
ByteStream stream_of(std::string_view bytes);

// Reads until `bytes` has `size` bytes. False if the stream ended first.
bool fill(std::string& bytes, size_t size, const ByteStream& stream);

// Gives `head` and then the rest, as after a look at the start of `rest`.
ByteStream rejoin(std::string head, ByteStream rest);

// Shows `watch` all that is read; it may throw.
ByteStream watched(ByteStream stream, std::function<void(std::string_view)> watch);

void drain(const ByteStream& stream);

}  // namespace regressbot::formats
