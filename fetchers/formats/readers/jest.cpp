#include <utility>

#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"
#include "fetchers/formats/test_files.h"

namespace regressbot::formats {
namespace {

Case jest_case(const Json& test, ReportBuilder& builder) {
  const std::string name = test.contains("fullName")
                               ? json_text(test, "fullName")
                               : all_text(json_at(test, "ancestorTitles"), " ") + " " + json_text(test, "title");
  Case record{.name = std::string(trim(name)),
              .message = all_text(json_at(test, "failureMessages"), "\n"),
              .seconds = seconds_at(builder, test, "duration", TimeUnit::milliseconds),
              .status = builder.status(json_text(test, "status")),
              .line = line_at(json_at(test, "location"), "line")};
  // Jest counts the tries. Vitest does not, but keeps the errors of those that failed.
  if (record.status == Status::passed && (json_number(test, "invocations") > 1 || !record.message.empty())) {
    record.status = Status::flaky;
    record.message += all_text(json_at(test, "retryReasons"), "\n");
  }
  return record;
}

// The keys that come second are those of the results that Jest gives to a processor, which some projects save.
Target jest_file(const Json& file, std::vector<Case> cases, ReportBuilder& builder) {
  static const Pattern heading(R"(^.*Test suite failed to run.*\n)");
  Target target{.name = json_text(file, file.contains("name") ? "name" : "testFilePath"), .cases = std::move(cases)};
  const std::string message = json_text(file, file.contains("message") ? "message" : "failureMessage");
  const bool has_failed = file.contains("status") ? json_text(file, "status") == "failed" : !message.empty();
  if (has_failed && !has_failed_case(target.cases)) {
    fail_target(target, heading.replace_all(message, ""));
  }
  for (Case& record : target.cases) {
    builder.count_name(target.name);
    record.file = target.name;
  }
  return target;
}

void add_jest_files(std::vector<Target> files, Runner runner, ReportBuilder& builder) {
  std::vector<std::string> paths;
  std::ranges::transform(files, std::back_inserter(paths), &Target::name);
  const std::vector<std::string> names = portable_file_names(paths);
  for (size_t i = 0; i < files.size(); ++i) {
    files[i].name = names[i];
    files[i].repeats = Repeats::namesakes;
    files[i].runner = runner;
    builder.add_target(std::move(files[i]));
  }
}

bool is_from_vitest(const Json& run) { return run.contains("snapshot") && !run.contains("numRuntimeErrorTestSuites"); }

// Vitest's total counts describe() blocks too, and only Jest has the second key.
bool stopped_early(const Json& run, size_t files) {
  return json_flag(run, "wasInterrupted") ||
         (json_number(run, "numTotalTestSuites") > files && run.contains("numRuntimeErrorTestSuites"));
}

bool is_jest(const FileHead& file_head) {
  return file_head.keys.contains("numTotalTestSuites") || file_head.keys.contains("numFailedTestSuites") ||
         file_head.keys.contains("testResults/assertionResults");
}

void read_jest(TextStream& text, ReportBuilder& builder) {
  std::vector<Case> cases;
  std::vector<Target> files;
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path == "testResults/assertionResults" || path == "testResults/testResults") {
      builder.add_case(cases, jest_case(object, builder));
    } else if (path == "testResults") {
      builder.count_target(files.emplace_back(jest_file(object, std::exchange(cases, {}), builder)).name);
    } else if (path.empty()) {
      if (stopped_early(object, files.size())) {
        builder.mark_incomplete("the run stopped before its last test file");
      }
      add_jest_files(std::exchange(files, {}), is_from_vitest(object) ? Runner::vitest : Runner::jest, builder);
    }
    return !path.ends_with("/location");
  });
}

}  // namespace

const Format jest_format{"jest", Syntax::json, is_jest, read_jest};

}  // namespace regressbot::formats
