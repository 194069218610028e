#include <utility>

#include <fmt/core.h>

#include "core/json.h"
#include "core/pattern.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/grouped_cases.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

Case gitlab_case(const Json& object, ReportBuilder& builder) {
  return {.name = qualified_name(json_text(object, "classname"), json_text(object, "name")),
          .message = join_message(all_text(json_at(object, "system_output"), "\n"), json_text(object, "stack_trace")),
          .seconds = seconds_at(builder, object, "execution_time"),
          .status = builder.status(json_text(object, "status")),
          .file = json_text(object, "file")};
}

// A job's cases come without their suites, so only their files tell two of one name apart.
void qualify_names_by_file(std::vector<Case>& cases) {
  std::vector<GroupedCase> grouped;
  for (Case& record : cases) {
    if (const std::string_view file = record.file; !file.empty()) {
      grouped.push_back({.record = &record, .group = file.substr(file.starts_with("./") ? 2 : 0)});
    }
  }
  qualify_shared_names(grouped);
}

// A suite is named after its job. The "2/8" of "rspec 2/8" is dropped, as tests move between parallel jobs.
std::string job_group(const std::string& job) {
  static const Pattern parallel_index(R"( +\d+/\d+$)");
  return parallel_index.replace_all(job, "");
}

bool is_gitlab(const FileHead& file_head) { return file_head.keys.contains("test_suites"); }

void read_gitlab(TextStream& text, ReportBuilder& builder) {
  std::vector<Case> cases;
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path == "test_suites/test_cases") {
      builder.add_case(cases, gitlab_case(object, builder));
      return true;
    }
    if (path != "test_suites") {
      return false;
    }
    qualify_names_by_file(cases);
    Target target{.name = job_group(json_text(object, "name")), .cases = std::exchange(cases, {})};
    if (const std::string error = json_text(object, "suite_error"); !error.empty()) {
      builder.warn(fmt::format("GitLab could not read a report of {}: {}", target.name, error));
      target.stated_status = Status::unknown;
      target.message = error;
      target.complete = false;
    }
    builder.add_target(std::move(target));
    return true;
  });
}

}  // namespace

const Format gitlab_format{"gitlab", Syntax::json, is_gitlab, read_gitlab};

}  // namespace regressbot::formats
