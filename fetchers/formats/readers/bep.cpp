#include <utility>

#include <fmt/core.h>

#include "core/json.h"
#include "core/pattern.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

Status bazel_status(const std::string& word, ReportBuilder& builder) {
  const bool did_not_run =
      word.empty() || word == "NO_STATUS" || word == "REMOTE_FAILURE" || word.starts_with("TOOL_HALTED");
  return did_not_run ? Status::unknown : builder.status(word);
}

// Some versions spell the main repository out.
std::string label_in(const Json& id) {
  static const Pattern main_repository("^@@?//");
  return main_repository.replace_all(json_text(id, "label"), "//");
}

std::string configuration_in(const Json& id) { return json_text(json_at(id, "configuration"), "id"); }

int ordinal_in(const Json& id, std::string_view key) {
  return static_cast<int>(std::clamp<int64_t>(json_integer(id, key).value_or(1), 1, 1'000'000));
}

class BuildEventReader {
 public:
  explicit BuildEventReader(ReportBuilder& builder) : builder_(builder), run_(builder.document().report.run) {}

  void read_event(const Json& event) {
    const Json& ids = json_at(event, "id");
    if (!ids.is_object() || ids.empty()) {
      return;
    }
    const std::string& kind = ids.begin().key();
    const Json& id = ids.front();
    has_ended_ = json_flag(event, "lastMessage") || (has_ended_ && kind != "started");
    if (event.contains("aborted")) {
      read_aborted(kind, id, event);
    } else if (kind == "testResult") {
      read_result(id, json_at(event, kind));
    } else if (kind == "testSummary") {
      target_in(id).status = bazel_status(json_text(json_at(event, kind), "overallStatus"), builder_);
    } else if (kind == "targetCompleted" && !id.contains("aspect") &&
               !json_flag(json_at(event, "completed"), "success")) {
      fail_build(id, json_text(json_at(json_at(event, "completed"), "failureDetail"), "message"));
    } else if (kind == "configuration") {
      invocation_.configuration_names[json_text(id, "id")] = json_text(json_at(event, kind), "mnemonic");
    } else {
      read_run_facts(event);
    }
  }

  void finish() {
    if (!has_ended_) {
      builder_.mark_incomplete("cut off: the last build event is missing");
    }
    for (auto& [label, configurations] : invocation_.targets) {
      // A target that fails before it is configured has two events: one without a configuration and one with.
      const auto unconfigured = configurations.find("");
      if (configurations.size() > 1 && unconfigured != configurations.end() && unconfigured->second.actions.empty()) {
        configurations.erase(unconfigured);
      }
    }
    builder_.document().invocation = std::move(invocation_);
  }

 private:
  ConfiguredTarget& target_in(const Json& id) {
    const std::string label = label_in(id);
    builder_.count_target(label);
    return invocation_.targets[label][configuration_in(id)];
  }

  void read_result(const Json& id, const Json& result) {
    TestAction action{
        .shard = ordinal_in(id, "shard"),
        .run = ordinal_in(id, "run"),
        .attempt = ordinal_in(id, "attempt"),
        .status = bazel_status(json_text(result, "status"), builder_),
        .cached = json_flag(result, "cachedLocally") || json_flag(json_at(result, "executionInfo"), "cachedRemotely"),
        .message = tidy_message(json_text(result, "statusDetails"))};
    action.seconds = result.contains("testAttemptDuration")
                         ? seconds_at(builder_, result, "testAttemptDuration")
                         : seconds_at(builder_, result, "testAttemptDurationMillis", TimeUnit::milliseconds);
    const bool timed_out = json_text(result, "status") == "TIMEOUT";
    if (timed_out && action.message.empty()) {
      action.message = "timed out";
    }
    action.complete = !timed_out && action.status != Status::unknown;
    for (const Json& output : json_list(result, "testActionOutput")) {
      if (json_text(output, "name") == "test.xml") {
        action.test_xml = json_text(output, "uri");
      }
    }
    target_in(id).actions.push_back(std::move(action));
  }

  void fail_build(const Json& id, const std::string& cause) {
    target_in(id).build_failure = tidy_message(join_message("failed to build", cause));
  }

  // A target that failed analysis names an earlier event that says why.
  std::string root_cause_of(const Json& event) {
    const Json& children = json_list(event, "children");
    return children.empty() || !children.front().is_object() ? "" : root_causes_[label_in(children.front().front())];
  }

  void read_aborted(const std::string& kind, const Json& id, const Json& event) {
    const Json& aborted = json_at(event, "aborted");
    const std::string reason = json_text(aborted, "reason");
    const std::string description = json_text(aborted, "description");
    const bool is_target = (kind == "targetCompleted" || kind == "targetConfigured") && !id.contains("aspect");
    if (is_target && (reason == "ANALYSIS_FAILURE" || reason == "LOADING_FAILURE")) {
      fail_build(id, description.empty() ? root_cause_of(event) : description);
    } else if (kind == "configuredLabel" || kind == "unconfiguredLabel") {
      builder_.count_target(label_in(id));
      root_causes_[label_in(id)] = tidy_message(description);
    } else if (kind == "pattern" || kind == "patternSkipped") {
      builder_.mark_incomplete(join_message("Bazel could not load some packages:", description));
    } else if (kind == "testSummary" && reason != "SKIPPED") {
      target_in(id).status = Status::unknown;
    } else if (is_target && reason != "SKIPPED" && reason != "NO_BUILD" && !std::exchange(was_stopped_, true)) {
      builder_.mark_incomplete(fmt::format("Bazel stopped before it had built {}", label_in(id)));
    }
  }

  void read_run_facts(const Json& event) {
    if (const Json& started = json_at(event, "started"); started.is_object()) {
      run_.id = json_text(started, "uuid");
      run_.time = parse_time(json_text(started, "startTime"));
      if (const std::optional<int64_t> millis = json_integer(started, "startTimeMillis"); !run_.time && millis > 0) {
        run_.time = TimePoint(Duration(*millis));
      }
    }
    for (const auto& [key, value] : json_at(json_at(event, "buildMetadata"), "metadata").items()) {
      if (const std::string text = all_text(value, ""); names_a_commit(key, text)) {
        run_.commit = text;
      }
    }
    for (const Json& item : json_list(json_at(event, "workspaceStatus"), "item")) {
      if (run_.commit.empty() && names_a_commit(json_text(item, "key"), json_text(item, "value"))) {
        run_.commit = json_text(item, "value");
      }
    }
    static const Pattern ran_to_its_end("^(|SUCCESS|TESTS_FAILED|BUILD_FAILURE|NO_TESTS_FOUND)$");
    if (const std::string exit = json_text(json_at(json_at(event, "finished"), "exitCode"), "name");
        !ran_to_its_end.found_in(exit)) {
      builder_.mark_incomplete(fmt::format("Bazel ended with {}", exit));
    }
  }

  ReportBuilder& builder_;
  RunFacts& run_;
  Invocation invocation_;
  std::map<std::string, std::string> root_causes_;  // by label
  bool has_ended_ = false;
  bool was_stopped_ = false;
};

bool is_bep(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("id/started") || keys.contains("id/testResult") || keys.contains("id/testSummary") ||
         keys.contains("id/targetCompleted") || keys.contains("id/progress");
}

void read_bep(TextStream& text, ReportBuilder& builder) {
  BuildEventReader reader(builder);
  scan_json(text, builder, [&](std::string_view path, const Json& object) {
    if (path.empty()) {
      reader.read_event(object);
    }
    // One event can announce every target of a repository, or list every file.
    const bool names_a_cause = object.contains("configuredLabel") || object.contains("unconfiguredLabel");
    return path.empty() || (path == "children" && !names_a_cause) || path == "namedSetOfFiles/files";
  });
  reader.finish();
}

}  // namespace

const Format bep_format{"bep", Syntax::json, is_bep, read_bep};

}  // namespace regressbot::formats
