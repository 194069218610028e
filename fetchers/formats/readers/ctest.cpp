#include <utility>

#include <fmt/core.h>

#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/xml.h"

namespace regressbot::formats {
namespace {

class CtestReader final : public XmlHandler {
 public:
  explicit CtestReader(ReportBuilder& builder) : builder_(builder) {}

  TextSink open(const Element& element) override {
    // <TestList> also has a <Test> element for each test, which holds only its name.
    if (element.name == "Test") {
      test_ = {.status =
                   element.parent == "Testing" ? std::optional(builder_.status(element["Status"])) : std::nullopt};
    } else if (element.parent == "Test") {
      return {element.name == "Name" ? &test_.name : element.name == "Path" ? &test_.folder : nullptr};
    } else if (element.name == "NamedMeasurement") {
      const std::string_view name = element["name"];
      measurement_ = name == "Execution Time"      ? &test_.time
                     : name == "Completion Status" ? &test_.completion
                     : name == "Exit Code"         ? &test_.exit
                                                   : nullptr;
    } else if (element.name == "Value" && element.parent == "NamedMeasurement") {
      // A test can print measurements of its own under the same names; CTest's come last.
      return {measurement_ != nullptr ? &measurement_->erase() : nullptr};
    } else if (element.name == "Value" && test_.status == Status::failed && element["encoding"].empty()) {
      return {.text = &test_.output, .keep_end = true};
    }
    return {};
  }

  void close(std::string_view name) override {
    if (name != "Test" || !test_.status) {
      return;
    }
    const std::string_view folder = trim(test_.folder);
    Target& target = builder_.target_named(folder == "." ? "" : folder.substr(folder.starts_with("./") ? 2 : 0));
    target.runner = Runner::ctest;
    const std::string_view completion = trim(test_.completion);
    const std::string_view ending = completion == "Completed" || completion.empty() ? trim(test_.exit) : completion;
    const std::string_view output = end_of_log(test_.output);
    if (completion == ctest_not_built) {
      fail_target(target, fmt::format("{}: {}", trim(test_.name), ctest_not_built));
    }
    builder_.add_case(target.cases,
                      {.name = std::string(trim(test_.name)),
                       .message = join_message(ending == "Failed" && !output.empty() ? "" : ending, output),
                       .seconds = builder_.seconds(test_.time),
                       .status = *std::exchange(test_.status, std::nullopt)});
  }

 private:
  struct Test {
    std::optional<Status> status;
    std::string name;
    std::string folder;
    std::string time;
    std::string completion;
    std::string exit;
    std::string output;
  };

  ReportBuilder& builder_;
  Test test_;
  std::string* measurement_ = nullptr;
};

// Build.xml and Configure.xml beside it have the same root.
bool is_ctest(const FileHead& file_head) { return file_head.root == "Site" && contains(file_head.head, "<Testing"); }

void read_ctest(TextStream& text, ReportBuilder& builder) {
  CtestReader reader(builder);
  scan_xml(text, builder.options(), reader);
}

}  // namespace

const Format ctest_format{"ctest", Syntax::xml, is_ctest, read_ctest};

}  // namespace regressbot::formats
