#pragma once

#include <span>
#include <string>
#include <string_view>

#include "fetchers/formats/read.h"
#include "fetchers/formats/scan/text_stream.h"

namespace regressbot::formats {

struct Attribute {
  std::string_view name;
  std::string_view value;
};

// A start tag, valid only during the call that gives it. Names are without their namespace prefix.
struct Element {
  std::string_view name;
  std::string_view parent;
  std::span<const Attribute> attributes;

  // "" if it is absent.
  std::string_view operator[](std::string_view attribute) const {
    for (const Attribute& each : attributes) {
      if (each.name == attribute) {
        return each.value;
      }
    }
    return {};
  }
};

// Where an element's own text goes. Only as much of it is kept as a name or a message can use.
struct TextSink {
  std::string* text = nullptr;  // null: the text is not wanted
  bool keep_end = false;        // of a long text keep the end, as for a log, rather than the start
};

class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  // The sink must stay valid until the element closes.
  virtual TextSink open(const Element& element) = 0;
  virtual void close(std::string_view name) = 0;
};

// Streams one XML document, or several in a row, in bounded memory. It reads nothing from outside them.
// Throws InputError with the line and the cause, and passes on what the handler throws.
void scan_xml(TextStream& text, const ReadOptions& options, XmlHandler& handler);

}  // namespace regressbot::formats
