#pragma once

#include "fetchers/formats/read.h"
#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {

// Recognises and reads one file that is not an archive. `size`, if known, lets a huge report be refused unread.
Document read_document(ByteStream bytes, size_t size, const ReadOptions& options, Tally& tally);

// Throws InputError unless `format` is empty or one of `format_names()`.
void check_format_name(const std::string& format);

}  // namespace regressbot::formats
