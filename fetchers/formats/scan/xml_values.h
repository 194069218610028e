#pragma once

#include <functional>
#include <string_view>

#include "fetchers/formats/read.h"

namespace regressbot::formats {

// Calls `visit` as each element of an XML document closes, with its path ("ListBucketResult/Contents/Key") and its own
// text. Throws InputError, naming `options.name`, if the document is not well formed.
void visit_xml_values(std::string_view bytes, const ReadOptions& options,
                      const std::function<void(std::string_view path, std::string_view text)>& visit);

}  // namespace regressbot::formats
