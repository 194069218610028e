#include <utility>

#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/xml.h"
#include "fetchers/formats/scan/xml_message.h"

namespace regressbot::formats {
namespace {

// Version 3 has `result`, early version 2 only `executed` and `success`, and late version 2 all three.
Status nunit_status(const Element& element, ReportBuilder& builder) {
  const std::string_view result = element["result"];
  if (parse_status(result) == Status::failed) {
    return Status::failed;
  }
  if (equals_ignoring_case(element["executed"], "false") || result == "NotRunnable") {
    return Status::skipped;
  }
  if (result.empty() && !element["success"].empty()) {
    return equals_ignoring_case(element["success"], "true") ? Status::passed : Status::failed;
  }
  return result == "Warning" ? Status::passed : result.empty() ? Status::unknown : builder.status(result);
}

bool is_assembly(const Element& suite) {
  const std::string name = to_lower(suite["name"]);
  return suite["type"] == "Assembly" || name.ends_with(".dll") || name.ends_with(".exe");
}

class NunitReader final : public XmlHandler {
 public:
  explicit NunitReader(ReportBuilder& builder) : builder_(builder) {}

  TextSink open(const Element& element) override {
    if (element.name == "test-suite") {
      keep_suite_message();
      suites_.push_back(
          {.target = is_assembly(element) ? &builder_.target_named(base_name(element["name"])) : &target(),
           .has_failed = nunit_status(element, builder_) == Status::failed,
           .failures_before = failures_});
    } else if (element.name == "test-case") {
      keep_suite_message();
      const auto either = [&](std::string_view a, std::string_view b) {
        return element[a].empty() ? element[b] : element[a];
      };
      record_ = {.name = std::string(either("fullname", "name")),
                 .seconds = builder_.seconds(either("duration", "time")),
                 .status = nunit_status(element, builder_)};
    }
    return element.parent == "failure" || element.parent == "reason" ? message_.sink_for(element) : TextSink{};
  }

  void close(std::string_view name) override {
    if (name == "test-case") {
      failures_ += record_.status == Status::failed ? 1 : 0;
      record_.message = message_.take();
      builder_.add_case(target().cases, std::exchange(record_, {}));
    } else if (name == "test-suite") {
      keep_suite_message();
      // A tear-down that threw, or an assembly that did not load.
      if (const Suite& suite = suites_.back(); suite.has_failed && failures_ == suite.failures_before) {
        fail_target(*suite.target, suite.message);
        ++failures_;
      }
      suites_.pop_back();
    }
  }

 private:
  struct Suite {
    Target* target = nullptr;
    bool has_failed = false;
    size_t failures_before = 0;
    std::string message;
  };

  Target& target() { return suites_.empty() ? builder_.target_named("") : *suites_.back().target; }

  void keep_suite_message() {
    if (std::string message = message_.take(); !message.empty() && !suites_.empty()) {
      suites_.back().message = std::move(message);
    }
  }

  ReportBuilder& builder_;
  std::vector<Suite> suites_;  // the open ones
  Case record_;
  XmlMessage message_;
  size_t failures_ = 0;
};

bool is_nunit(const FileHead& file_head) {
  return file_head.root == "test-run" || file_head.root == "test-results" || file_head.root == "test-suite";
}

void read_nunit(TextStream& text, ReportBuilder& builder) {
  NunitReader reader(builder);
  scan_xml(text, builder.options(), reader);
}

}  // namespace

const Format nunit_format{"nunit", Syntax::xml, is_nunit, read_nunit};

}  // namespace regressbot::formats
