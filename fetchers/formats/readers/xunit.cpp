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
  explicit XunitReader(ReportBuilder& builder) : builder_(builder) {}

  TextSink open(const Element& element) override {
    if (element.name == "assembly") {
      assembly_ = base_name(element["name"]);
    } else if (element.name == "test") {
      const std::string_view name = element["name"].empty() ? element["method"] : element["name"];
      record_ = {.name = qualified_once(element["type"], name),
                 .seconds = builder_.seconds(element["time"]),
                 .status = builder_.status(element["result"]),
                 .file = std::string(element["source-file"])};
      if (const int64_t line = parse_integer(element["source-line"]).value_or(0);
          line > 0 && std::in_range<int>(line)) {
        record_.line = static_cast<int>(line);
      }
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
      builder_.add_case(builder_.target_named(assembly_).cases, std::exchange(record_, {}));
    } else if (name == "failure" && is_own_failure_) {
      // A fixture that failed to clean up, or a crash outside any test.
      fail_target(builder_.target_named(assembly_), message_.take());
    }
  }

 private:
  ReportBuilder& builder_;
  std::string assembly_;
  Case record_;
  XmlMessage message_;
  bool is_own_failure_ = false;
};

// Maven's descriptors and Windows manifests start with <assembly> too.
bool is_xunit(const FileHead& file_head) {
  return file_head.root == "assemblies" ||
         (file_head.root == "assembly" && (contains(file_head.head, " total=") || contains(file_head.head, "<test ")));
}

void read_xunit(TextStream& text, ReportBuilder& builder) {
  XunitReader reader(builder);
  scan_xml(text, builder.options(), reader);
}

}  // namespace

const Format xunit_format{"xunit", Syntax::xml, is_xunit, read_xunit};

}  // namespace regressbot::formats
