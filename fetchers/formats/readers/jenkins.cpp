#include "fetchers/formats/readers/jenkins.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"
#include "core/url.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/job_variants.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

constexpr const char* known_stages_key = "regressbotKnownStages";

Case jenkins_case(const Json& object, ReportBuilder& builder) {
  Case record{.name = qualified_name(json_text(object, "className"), json_text(object, "name")),
              .seconds = seconds_at(builder, object, "duration"),
              .status = json_flag(object, "skipped") ? Status::skipped : builder.status(json_text(object, "status"))};
  record.message = record.status == Status::skipped
                       ? json_text(object, "skippedMessage")
                       : join_message(json_text(object, "errorDetails"), json_text(object, "errorStackTrace"));
  if (const Json& flakes = json_list(object, "flakyFailures"); record.status == Status::passed && !flakes.empty()) {
    record.status = Status::flaky;
    record.message = json_text(flakes.front(), "message");
  }
  return record;
}

// A matrix child's URL has its axes: ".../job/app/jdk=17,os=linux/42/". A Maven module's has none, and is no variant.
std::string matrix_axes(const std::string& url) {
  static const Pattern axes(R"(/([^/]+=[^/]*)/\d+/?$)");
  return percent_decode(axes.capture(replace_all(replace_all(url, "%3D", "="), "%3d", "=")).value_or(""));
}

// "Test/linux". Jenkins lists the innermost first, and a parallel branch beside the stage of the same name.
std::string stage_path(const Json& suite) {
  std::vector<std::string> names;
  for (const Json& block : json_list(suite, "enclosingBlockNames")) {
    if (const std::string name = all_text(block, ""); !name.empty() && (names.empty() || name != names.back())) {
      names.push_back(name);
    }
  }
  std::ranges::reverse(names);
  return join(names, "/");
}

// `stages` has an entry for each of `targets`.
void split_stages_into_variants(std::vector<Target>& targets, std::vector<JobTarget> stages,
                                const std::set<std::string>& known) {
  for (size_t i = 0; i < targets.size(); ++i) {
    stages[i].target = &targets[i];
  }
  const std::vector<std::string> variants = find_job_variants(stages, known);
  for (size_t i = 0; i < targets.size(); ++i) {
    add_job_variant(targets[i], variants[i]);
  }
}

bool is_jenkins(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("childReports") || keys.contains("suites/cases") ||
         (keys.contains("suites") && (keys.size() == 1 || keys.contains("failCount") || keys.contains("_class")));
}

void read_jenkins(TextStream& text, ReportBuilder& builder) {
  std::vector<Target>& targets = builder.document().report.targets;
  std::vector<Case> cases;
  std::vector<JobTarget> stages;
  std::set<std::string> known_stages;
  size_t first_of_child = 0;
  bool child_has_suites = false;
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path.ends_with("suites/cases")) {
      builder.add_case(cases, jenkins_case(object, builder));
    } else if (path == "suites" || path == "childReports/result/suites") {
      builder.add_target({.name = stable_name(json_text(object, "name")),
                          .cases = std::exchange(cases, {}),
                          .repeats = Repeats::guessed});
      const std::string stage = stage_path(object);
      builder.count_name(stage);
      stages.resize(targets.size(), {.job = stage});
      child_has_suites = true;
    } else if (path == "childReports") {
      const std::string variant = matrix_axes(json_text(json_at(object, "child"), "url"));
      for (; first_of_child < targets.size(); ++first_of_child) {
        builder.count_name(variant);
        targets[first_of_child].variant = variant;
      }
      if (!std::exchange(child_has_suites, false)) {
        builder.mark_incomplete(
            fmt::format("the child build {} has no results", variant.empty() ? "of a module" : variant));
      }
    } else if (path.empty()) {
      for (const Json& stage : json_list(object, known_stages_key)) {
        known_stages.insert(all_text(stage, ""));
      }
    } else {
      return false;
    }
    return true;
  });
  split_stages_into_variants(targets, std::move(stages), known_stages);
}

}  // namespace

void add_known_stages(std::string& report, const std::set<std::string>& stages) {
  if (!stages.empty()) {
    report += "\n" + dump_json({{known_stages_key, stages}});
  }
}

const Format jenkins_format{"jenkins", Syntax::json, is_jenkins, read_jenkins};

}  // namespace regressbot::formats
