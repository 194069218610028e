#pragma once

#include <string>
#include <utility>

#include "fetchers/formats/names.h"
#include "fetchers/formats/scan/xml.h"

namespace regressbot::formats {

// Gathers the message and the stack trace that the .NET formats and TestNG put in elements of their own.
class XmlMessage {
 public:
  // Where the text of `element` goes, if it is either.
  TextSink sink_for(const Element& element) {
    const std::string_view name = element.name;
    if (name == "message" || name == "Message") {
      return {&summary_};
    }
    return {name == "stack-trace" || name == "StackTrace" || name == "full-stacktrace" ? &details_ : nullptr};
  }

  // Starts the next one too.
  std::string take() { return join_message(std::exchange(summary_, {}), std::exchange(details_, {})); }

 private:
  std::string summary_;
  std::string details_;
};

}  // namespace regressbot::formats
