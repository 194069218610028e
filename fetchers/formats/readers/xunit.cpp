#include <utility>

#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/xml.h"
#include "fetchers/formats/scan/xml_message.h"

namespace regressbot::formats {
namespace {

class XunitReader final : public XmlHandler {
 public:
  explicit XunitReader(Reading& reading) : reading_(reading) {}

  TextSink open(const Element& element) override {
    if (element.name == "assembly") {
      assembly_ = base_name(element["name"]);
    } else if (element.name == "test") {
      const std::string_view name = element["name"].empty() ? element["method"] : element["name"];
      record_ = {.name = qualified_once(element["type"], name),
                 .seconds = reading_.seconds(element["time"]),
                 .status = reading_.status(element["result"])};
      message_ = {};
    } else if (element.name == "failure") {
      is_own_failure_ = element.parent != "test";
    } else if (element.name == "reason") {
      // Version 1 has a <message> inside; later ones have the text itself.
      return {&record_.message};
    }
    return message_.sink_for(element);
  }

  void close(std::string_view name) override {
    if (name == "test") {
      record_.message = join_message(message_.take(), record_.message);
      reading_.add_case(reading_.target_named(assembly_).cases, std::exchange(record_, {}));
    } else if (name == "failure" && is_own_failure_) {
      // A fixture that failed to clean up, or a crash outside any test.
      fail_target(reading_.target_named(assembly_), message_.take());
    }
  }

 private:
  Reading& reading_;
  std::string assembly_;
  Case record_;
  XmlMessage message_;
  bool is_own_failure_ = false;
};

// Maven's descriptors and Windows manifests start with <assembly> too.
bool is_xunit(const Glimpse& glimpse) {
  return glimpse.root == "assemblies" ||
         (glimpse.root == "assembly" && (contains(glimpse.head, " total=") || contains(glimpse.head, "<test ")));
}

void read_xunit(TextStream& text, Reading& reading) {
  XunitReader reader(reading);
  scan_xml(text, reading.options(), reader);
}

}  // namespace

const Format xunit_format{"xunit", Syntax::xml, is_xunit, read_xunit};

}  // namespace regressbot::formats
