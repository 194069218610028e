#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

std::string playwright_error(const Json& error) {
  return join_message(json_text(error, "message"), json_text(error, "stack"));
}

// The error of the first try that had one.
std::string playwright_failure(const Json& test) {
  for (const Json& result : json_list(test, "results")) {
    const Json& errors = json_list(result, "errors");
    if (std::string text = playwright_error(errors.empty() ? json_at(result, "error") : errors.front());
        !text.empty()) {
      return text;
    }
  }
  return json_text(test, "expectedStatus") == "failed" ? "expected to fail, but passed" : "";
}

std::string playwright_skip_reason(const Json& test) {
  for (const Json& note : json_list(test, "annotations")) {
    if (const std::string type = json_text(note, "type"); type == "skip" || type == "fixme") {
      return json_text(note, "description");
    }
  }
  return {};
}

// A test's status sums up its tries, and says whether they ended as they were meant to.
Case playwright_case(const Json& spec, const Json& test, ReportBuilder& builder) {
  const std::string word = json_text(test, "status");
  const Json& tries = json_list(test, "results");
  Case record{.name = json_text(spec, "title"),
              .message = playwright_failure(test),
              .status = builder.status(word == "expected"     ? "passed"
                                       : word == "unexpected" ? "failed"
                                                              : word),
              .file = json_text(spec, "file"),
              .line = line_at(spec, "line")};
  const std::string expected = json_text(test, "expectedStatus");
  if (record.status == Status::skipped && !expected.empty() && expected != "skipped") {
    record.status = Status::unknown;
    record.message = "did not run, as an earlier test failed or the run was stopped";
  } else if (record.status == Status::skipped) {
    record.message = playwright_skip_reason(test);
  } else if (!tries.empty()) {
    record.seconds = seconds_at(builder, tries.back(), "duration", TimeUnit::milliseconds);
  }
  return record;
}

class PlaywrightReader {
 public:
  explicit PlaywrightReader(ReportBuilder& builder) : builder_(builder) {}

  bool visit(std::string_view path, const Json& object) {
    const auto depth = static_cast<size_t>(std::ranges::count(path, '/'));
    if (path.ends_with("suites/specs")) {
      read_spec(object, depth);
    } else if (path == "suites") {
      end_file(replace_all(json_text(object, "title"), "\\", "/"));
    } else if (path.ends_with("suites/suites")) {
      end_group(json_text(object, "title"), depth + 1);
    } else if (path.empty()) {
      end_run(object);
    } else {
      return path.ends_with("/stdout") || path.ends_with("/stderr") || path.ends_with("/attachments") ||
             path.ends_with("/steps");
    }
    return true;
  }

 private:
  // A group is seen only when it closes, after its tests.
  struct Place {
    std::string project;
    size_t depth = 0;  // of the innermost suite whose title is not yet in the test's name; the file is 1
  };

  void read_spec(const Json& spec, size_t depth) {
    for (const Json& test : json_list(spec, "tests")) {
      builder_.add_case(cases_, playwright_case(spec, test, builder_));
      builder_.count_name(cases_.back().file);
      places_.push_back({json_text(test, "projectName"), depth});
    }
  }

  void end_group(const std::string& title, size_t depth) {
    for (size_t end = cases_.size(); end > 0 && places_[end - 1].depth == depth; --end) {
      const size_t i = end - 1;
      --places_[i].depth;
      if (!title.empty()) {
        cases_[i].name = fmt::format("{} › {}", title, cases_[i].name);
        builder_.count_name(cases_[i].name);
      }
    }
  }

  void end_file(const std::string& file) {
    std::map<std::string, std::vector<Case>> by_project;
    for (size_t i = 0; i < cases_.size(); ++i) {
      by_project[places_[i].project].push_back(std::move(cases_[i]));
    }
    for (auto& [project, cases] : by_project) {
      builder_.count_name(project);
      builder_.add_target({.name = file, .variant = project, .cases = std::move(cases), .former_variant = ""});
    }
    cases_.clear();
    places_.clear();
  }

  // An error outside any test, such as in a global set-up, may have kept any test from running.
  void end_run(const Json& run) {
    const bool has_run_tests = !builder_.document().report.targets.empty();
    for (const Json& error : json_list(run, "errors")) {
      builder_.mark_incomplete(first_line(tidy_message(playwright_error(error))));
      if (!has_run_tests) {
        add_unloaded_file(json_at(run, "config"), error);
      }
    }
  }

  // One file that does not load stops all tests. It has failed in each project that would have run it.
  void add_unloaded_file(const Json& config, const Json& error) {
    static const Pattern test_file(R"(\.(spec|test|setup)\.\w+$)");
    const auto folder = [](const Json& object, std::string_view key) {
      return replace_all(json_text(object, key), "\\", "/") + "/";
    };
    const std::string file = replace_all(json_text(json_at(error, "location"), "file"), "\\", "/");
    const std::string root = folder(config, "rootDir");
    const std::optional<std::string> kind = test_file.capture(file);
    if (!kind || !file.starts_with(root)) {
      return;
    }
    for (const Json& project :
         json_list(config, config.contains("filteredProjects") ? "filteredProjects" : "projects")) {
      if (file.starts_with(folder(project, "testDir")) &&
          contains(all_text(json_at(project, "testMatch"), " "), *kind)) {
        Target target{.name = file.substr(root.size()), .variant = json_text(project, "name"), .former_variant = ""};
        fail_target(target, playwright_error(error));
        builder_.add_target(std::move(target));
      }
    }
  }

  ReportBuilder& builder_;
  std::vector<Case> cases_;  // of the open file
  std::vector<Place> places_;
};

bool is_playwright(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("suites/specs") || keys.contains("suites/suites/specs") ||
         (keys.contains("config/rootDir") && keys.contains("config/projects"));
}

void read_playwright(TextStream& text, ReportBuilder& builder) {
  PlaywrightReader reader(builder);
  scan_json(text, builder, [&](std::string_view path, const Json& object) { return reader.visit(path, object); });
}

}  // namespace

const Format playwright_format{"playwright", Syntax::json, is_playwright, read_playwright};

}  // namespace regressbot::formats
