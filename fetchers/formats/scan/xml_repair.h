#pragma once

#include <string>
#include <string_view>

#include "fetchers/formats/scan/text_stream.h"

namespace regressbot::formats {

// XML without the characters that test tools write and XML forbids. A control character, raw or as a reference,
// becomes its picture (ESC is ␛), so that names which differ only there stay apart.
class RepairedXml {
 public:
  explicit RepairedXml(TextStream& text) : text_(text) {}

  // Empty at the end. Valid until the next call. No reference and no "]]>" is split between pieces.
  std::string_view next();

 private:
  TextStream& text_;
  std::string held_;
  std::string joined_;
  std::string repaired_;
};

}  // namespace regressbot::formats
