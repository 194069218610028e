#pragma once

#include <string_view>

#include "fetchers/formats/scan/xml.h"

namespace regressbot::formats {

// Names are in lower case, and every element that opens is closed, as a browser would close it.
class HtmlHandler {
 public:
  virtual ~HtmlHandler() = default;
  virtual void open(const Element& element) = 0;
  virtual void close(std::string_view name) = 0;
  virtual void text(std::string_view text) = 0;

  // The input has ended. Elements that are still open will close next.
  virtual void end() {}
};

// Streams HTML, however sloppy. Throws OverLimit, and passes on what the handler throws.
void scan_html(TextStream& text, const ReadOptions& options, HtmlHandler& handler);

bool has_attribute(const Element& element, std::string_view name);

}  // namespace regressbot::formats
