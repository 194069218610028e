#include <set>
#include <utility>

#include <fmt/core.h>

#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/xml.h"
#include "fetchers/formats/scan/xml_message.h"

namespace regressbot::formats {
namespace {

class TestngReader final : public XmlHandler {
 public:
  explicit TestngReader(ReportBuilder& builder) : builder_(builder) {}

  TextSink open(const Element& element) override {
    if (element.name == "test") {
      test_ = stable_name(std::string(element["name"]));
    } else if (element.name == "class") {
      class_ = element["name"];
    } else if (element.name == "test-method") {
      open_method(element);
    }
    return element.parent == "exception" ? message_.sink_for(element) : TextSink{};
  }

  void close(std::string_view name) override {
    if (name == "test-method") {
      record_.message = message_.take();
      if (!is_set_up_) {
        builder_.add_case(builder_.target_named(test_).cases, std::exchange(record_, {}));
      } else if (record_.status == Status::failed && !set_up_failure_) {
        set_up_failure_ = fmt::format("{}: {}", record_.name, record_.message);
      }
    } else if (name == "test") {
      // The tests after a failed set-up are only skipped.
      if (set_up_failure_ && !has_failed_case(builder_.target_named(test_).cases)) {
        fail_target(builder_.target_named(test_), *set_up_failure_);
      }
      set_up_failure_.reset();
      retried_.clear();
    }
  }

 private:
  void open_method(const Element& element) {
    const std::string_view instance = element["test-instance-name"];
    const std::string_view method = element["name"];
    is_set_up_ = element["is-config"] == "true";
    record_ = {.name = qualified_name(class_, method),
               .seconds = is_set_up_ ? std::nullopt : builder_.seconds(element["duration-ms"], TimeUnit::milliseconds),
               .status = builder_.status(element["status"])};
    if (!instance.empty() && instance != method) {
      record_.name += fmt::format("[{}]", instance);
    }
    // A try that failed and is made again is listed as skipped.
    if (element["retried"] == "true") {
      retried_.insert(record_.name);
    } else if (retried_.erase(record_.name) > 0 && record_.status == Status::passed) {
      record_.status = Status::flaky;
    }
  }

  ReportBuilder& builder_;
  std::string test_;
  std::string class_;
  Case record_;
  bool is_set_up_ = false;
  XmlMessage message_;
  std::optional<std::string> set_up_failure_;
  std::set<std::string> retried_;
};

bool is_testng(const FileHead& file_head) { return file_head.root == "testng-results"; }

void read_testng(TextStream& text, ReportBuilder& builder) {
  TestngReader reader(builder);
  scan_xml(text, builder.options(), reader);
}

}  // namespace

const Format testng_format{"testng", Syntax::xml, is_testng, read_testng};

}  // namespace regressbot::formats
