#include <map>
#include <set>

#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/xml.h"
#include "fetchers/formats/scan/xml_message.h"

namespace regressbot::formats {
namespace {

// The writer leaves out an outcome of "Error", the first of its values.
Status trx_status(std::string_view outcome, ReportBuilder& builder) {
  if (outcome == "Warning" || outcome == "Completed" || outcome == "PassedButRunAborted") {
    return Status::passed;
  }
  if (outcome == "Disconnected" || outcome == "InProgress") {
    return Status::unknown;
  }
  return outcome.empty() ? Status::failed : outcome == "NotRunnable" ? Status::skipped : builder.status(outcome);
}

bool is_trx_result(std::string_view name) { return name.ends_with("TestResult") || name == "TestResultAggregation"; }

// Results come before the definitions that give their classes and assemblies, or after.
class TrxReader final : public XmlHandler {
 public:
  explicit TrxReader(ReportBuilder& builder) : builder_(builder) {}

  TextSink open(const Element& element) override {
    if (is_trx_result(element.name)) {
      open_result(element);
    } else if (element.parent == "TestDefinitions") {
      builder_.count_target(element["id"]);
      definition_ = &definitions_[std::string(element["id"])];
      definition_->assembly = base_name(element["storage"]);
    } else if (element.name == "TestMethod" && definition_ != nullptr) {
      // "App.Tests.Cart, App.Tests, Version=1.0.0.0". Unlike `storage`, `codeBase` keeps its letter case.
      definition_->class_name = element["className"].substr(0, element["className"].find(", "));
      definition_->assembly =
          element["codeBase"].empty() ? definition_->assembly : std::string(base_name(element["codeBase"]));
    } else if (element.name == "ResultSummary") {
      run_outcome_ = element["outcome"];
    } else if (element.name == "RunInfo") {
      is_run_error_ = element["outcome"] == "Error";
    } else if (element.parent == "RunInfo" && is_run_error_) {
      return {&run_error_.erase()};
    }
    return element.parent == "ErrorInfo" && !open_.empty() ? open_.back().message.sink_for(element) : TextSink{};
  }

  void close(std::string_view name) override {
    if (is_trx_result(name)) {
      close_result();
    } else if (name == "TestRun") {
      close_run();
    }
  }

 private:
  struct Definition {
    std::string assembly;
    std::string class_name;
  };

  struct OpenResult {
    std::string test_id;
    Case record;
    XmlMessage message;
    bool has_inner_results = false;
  };

  void open_result(const Element& element) {
    if (!open_.empty()) {
      open_.back().has_inner_results = true;
    }
    open_.push_back({.test_id = std::string(element["testId"]),
                     .record = {.name = std::string(element["testName"]),
                                .seconds = builder_.seconds(element["duration"]),
                                .status = trx_status(element["outcome"], builder_)}});
  }

  // A data-driven test is its rows; the outer result only adds them up.
  void close_result() {
    if (OpenResult& result = open_.back(); !result.has_inner_results) {
      result.record.message = result.message.take();
      builder_.add_case(results_, std::move(result.record));
      test_ids_.push_back(std::move(result.test_id));
    }
    open_.pop_back();
  }

  void close_run() {
    const bool has_failure = has_failed_case(results_);
    std::set<Target*> targets;
    for (size_t i = 0; i < results_.size(); ++i) {
      const Definition& definition = definitions_[test_ids_[i]];
      results_[i].name = qualified_once(definition.class_name, results_[i].name);
      builder_.count_name(results_[i].name);
      Target& target = builder_.target_named(definition.assembly);
      target.cases.push_back(std::move(results_[i]));
      targets.insert(&target);
    }
    const bool was_aborted = run_outcome_ == "Aborted" || contains(run_error_, "run was aborted");
    if (!has_failure && (was_aborted || parse_status(run_outcome_) == Status::failed)) {
      fail_target(targets.size() == 1 ? **targets.begin() : builder_.target_named(""), run_error_);
    }
    if (was_aborted) {
      builder_.mark_incomplete("the test run was aborted");
    }
    results_.clear();
    test_ids_.clear();
  }

  ReportBuilder& builder_;
  std::vector<OpenResult> open_;
  std::vector<Case> results_;
  std::vector<std::string> test_ids_;  // of `results_`
  std::map<std::string, Definition> definitions_;
  Definition* definition_ = nullptr;
  std::string run_outcome_;
  std::string run_error_;
  bool is_run_error_ = false;
};

// CppUnit's reports start with <TestRun> too.
bool is_trx(const FileHead& file_head) {
  return file_head.root == "TestRun" &&
         (contains(file_head.head, "VisualStudio/TeamTest") || contains(file_head.head, "<UnitTest") ||
          contains(file_head.head, "<ResultSummary"));
}

void read_trx(TextStream& text, ReportBuilder& builder) {
  TrxReader reader(builder);
  scan_xml(text, builder.options(), reader);
}

}  // namespace

const Format trx_format{"trx", Syntax::xml, is_trx, read_trx};

}  // namespace regressbot::formats
