#pragma once

#include "fetchers/formats/glimpse.h"
#include "fetchers/formats/reading.h"
#include "fetchers/formats/text_stream.h"

namespace regressbot::formats {

struct Format {
  std::string_view name;
  Syntax syntax;  // if the user names the format, anything in this syntax is tried
  bool (*recognises)(const Glimpse&);
  void (*read)(TextStream&, Reading&);
};

// Each is defined in the file of its name, and listed in document.cpp.
extern const Format junit_format;
extern const Format page_format;

}  // namespace regressbot::formats
