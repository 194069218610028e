#include <algorithm>
#include <climits>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "fetchers/formats/names.h"
#include "fetchers/formats/readers/grouped_cases.h"
#include "fetchers/formats/readers/readers.h"
#include "fetchers/formats/scan/json.h"

namespace regressbot::formats {
namespace {

// The messages of a case's or suite's failures and errors, or nothing if it has neither.
std::optional<std::string> problems_of(const Json& object) {
  std::optional<std::string> text;
  for (const auto& [list, key] : {std::pair{"failures", "failureMessage"}, {"errors", "errorMessage"}}) {
    for (const Json& problem : json_list(object, list)) {
      if (!text || text->size() < kept_message_bytes) {
        const std::string summary = json_text(problem, problem.contains(key) ? key : "exceptionType");
        text = join_message(text.value_or(""), join_message(summary, json_text(problem, "stackTrace")));
      }
    }
  }
  return text;
}

std::string status_word_of(const Json& object) { return json_text(json_at(object, "statusAttributes"), "status"); }

// ResultStore counts from 0, and leaves a 0 out.
int count_in(const Json& object, std::string_view key) {
  return static_cast<int>(std::clamp<int64_t>(json_integer(object, key).value_or(0), 0, 1'000'000));
}

// The page's own links leave ":" and "@" as they are.
std::string target_page(const std::string& invocation, const std::string& label) {
  const std::string target = replace_all(replace_all(percent_encode(label), "%3A", ":"), "%40", "@");
  return fmt::format("https://source.cloud.google.com/results/invocations/{}/targets/{}/tests",
                     percent_encode(invocation), target);
}

// Attributes of the XML that have no field of their own become properties.
std::string property_of(const Json& object, std::string_view key) {
  for (const Json& property : json_list(object, "properties")) {
    if (json_text(property, "key") == key) {
      return json_text(property, "value");
    }
  }
  return "";
}

// What an export says of a case beyond the Case itself.
struct CasePlace {
  size_t index = 0;   // among the action's cases
  size_t depth = 0;   // the length of the path of the outermost object around it that has closed
  std::string suite;  // the names of the suites around it that have closed
  int repeat = 0;
  int retry = 0;
};

// The export may list a case's tries in any order. A retry makes good all the records before it, so each repeat's
// tries go together, and the repeats that failed for good go last.
void order_tries(std::vector<CasePlace>& places, const std::vector<Case>& cases) {
  if (std::ranges::none_of(cases, &Case::retry)) {
    return;
  }
  const auto repeat_of = [&](const CasePlace& place) {
    return std::tuple(place.suite, cases[place.index].name, place.repeat);
  };
  std::ranges::stable_sort(places, {}, &CasePlace::retry);
  std::map<std::tuple<std::string, std::string, int>, bool> has_failed;
  for (const CasePlace& place : places) {
    has_failed[repeat_of(place)] = cases[place.index].status == Status::failed;
  }
  std::ranges::stable_sort(
      places, {}, [&](const CasePlace& place) { return std::pair(has_failed[repeat_of(place)], place.repeat); });
}

class ExportReader {
 public:
  explicit ExportReader(ReportBuilder& builder) : builder_(builder), run_(builder.document().report.run) {}

  bool visit(std::string_view path, const Json& object) {
    if (path.ends_with("/tests/testCase")) {
      read_case(path, object);
    } else if (path.ends_with("/testSuite")) {
      read_suite(path, object);
    } else if (path == "actions") {
      read_action(object);
    } else if (path == "configuredTargets") {
      read_configured_target(object);
    } else if (path == "configurations") {
      invocation_.configuration_names[json_text(json_at(object, "id"), "configurationId")] =
          json_text(object, "displayName");
    } else if (path == "invocation") {
      read_invocation(object);
    } else if (path.empty()) {
      has_more_pages_ = !json_text(object, "nextPageToken").empty();
    } else {
      return path.ends_with("/tests") || path == "targets" || path == "fileSets";
    }
    return true;
  }

  void finish() {
    if (has_more_pages_) {
      builder_.mark_incomplete("the export has more pages than these");
    }
    for (Target& target : targets_of(std::move(invocation_))) {
      target.url = run_.id.empty() ? "" : target_page(run_.id, target.name);
      builder_.add_target(std::move(target));
    }
  }

 private:
  std::optional<double> duration_of(const Json& object) {
    return seconds_at(builder_, json_at(object, "timing"), "duration");
  }

  // `result` says only whether the case ran.
  void read_case(std::string_view path, const Json& object) {
    const std::string result = json_text(object, "result");
    const std::optional<std::string> problems = problems_of(object);
    const bool has_run = result.empty() || result == "COMPLETED";
    const CasePlace& place = places_.emplace_back(CasePlace{.index = cases_.size(),
                                                            .depth = path.size(),
                                                            .repeat = count_in(object, "repeatNumber"),
                                                            .retry = count_in(object, "retryNumber")});
    Case record{.name = qualified_name(json_text(object, "className"), json_text(object, "caseName")),
                .message = problems.value_or(""),
                .seconds = duration_of(object),
                .status = problems  ? Status::failed
                          : has_run ? Status::passed
                                    : builder_.status(result),
                .retry = place.retry > 0,
                .file = property_of(object, "file")};
    if (const std::optional<int64_t> line = parse_integer(property_of(object, "line")); line > 0 && line < INT_MAX) {
      record.line = static_cast<int>(*line);
    }
    builder_.add_case(cases_, std::move(record));
  }

  // A suite closes after its cases, which are the latest ones that lie deeper than it.
  void read_suite(std::string_view path, const Json& object) {
    suite_problem_ = suite_problem_ ? suite_problem_ : problems_of(object);
    const std::string name = kept_group_name(json_text(object, "suiteName"));
    const bool is_outermost = path.ends_with("testAction/testSuite");
    for (auto place = places_.rbegin(); place != places_.rend() && place->depth > path.size(); ++place) {
      place->depth = path.size();
      // The outermost suite of all is mostly named after the target, and would only lengthen the names.
      if (!is_outermost || place->suite.empty()) {
        place->suite = qualified_name(name, place->suite);
        builder_.count_name(place->suite);
      }
    }
  }

  void move_cases_to(TestAction& action) {
    order_tries(places_, cases_);
    for (CasePlace& place : std::exchange(places_, {})) {
      action.cases.push_back(std::move(cases_[place.index]));
      action.suites.push_back(std::move(place.suite));
    }
    cases_.clear();
  }

  ConfiguredTarget& target_of(const Json& object) {
    const Json& id = json_at(object, "id");
    const std::string label = json_text(id, "targetId");
    builder_.count_target(label);
    run_.id = run_.id.empty() ? json_text(id, "invocationId") : run_.id;
    return invocation_.targets[label][json_text(id, "configurationId")];
  }

  void read_action(const Json& object) {
    const Json& test = json_at(object, "testAction");
    const std::string word = status_word_of(object);
    const std::optional<std::string> problem = std::exchange(suite_problem_, {});
    const std::string description = json_text(json_at(object, "statusAttributes"), "description");
    if (!test.is_object()) {
      if (word == "FAILED_TO_BUILD") {
        target_of(object).build_failure = tidy_message(join_message("failed to build", description));
      }
      return;
    }
    TestAction action{.shard = count_in(test, "shardNumber") + 1,
                      .run = count_in(test, "runNumber"),
                      .attempt = count_in(test, "attemptNumber"),
                      .seconds = duration_of(object),
                      .cached = json_text(json_at(test, "testTiming"), "testCaching").ends_with("CACHE_HIT"),
                      .message = tidy_message(
                          problem.value_or(word == "TIMED_OUT" && description.empty() ? "timed out" : description)),
                      .complete = json_list(object, "fileProcessingErrors").empty() && word != "TIMED_OUT" &&
                                  parse_status(word) != Status::unknown};
    move_cases_to(action);
    if (problem || !word.empty()) {
      action.status = problem ? Status::failed : builder_.status(word);
    }
    target_of(object).actions.push_back(std::move(action));
  }

  void read_configured_target(const Json& object) {
    // What was only built is not a test.
    if (const std::string word = status_word_of(object); !word.empty() && word != "BUILT") {
      ConfiguredTarget& target = target_of(object);
      const std::string description = json_text(json_at(object, "statusAttributes"), "description");
      target.status = builder_.status(word);
      target.seconds = duration_of(object);
      if (word == "FAILED_TO_BUILD" && !target.build_failure) {
        target.build_failure = tidy_message(join_message("failed to build", description));
      }
    }
  }

  void read_invocation(const Json& object) {
    run_.id = json_text(json_at(object, "id"), "invocationId");
    run_.time = parse_time(json_text(json_at(object, "timing"), "startTime"));
    for (const Json& property : json_list(object, "properties")) {
      if (run_.commit.empty() && names_a_commit(json_text(property, "key"), json_text(property, "value"))) {
        run_.commit = json_text(property, "value");
      }
    }
    if (const std::string word = status_word_of(object); parse_status(word) == Status::unknown) {
      builder_.mark_incomplete(fmt::format("the invocation did not run to its end: it is {}", word));
    }
  }

  ReportBuilder& builder_;
  RunFacts& run_;
  Invocation invocation_{.had_ids_as_variants = true};
  std::vector<Case> cases_;        // of the open action
  std::vector<CasePlace> places_;  // one for each of them
  std::optional<std::string> suite_problem_;
  bool has_more_pages_ = false;
};

bool is_resultstore(const FileHead& file_head) {
  const auto& keys = file_head.keys;
  return keys.contains("invocation/id/invocationId") || keys.contains("invocation/statusAttributes") ||
         keys.contains("configuredTargets") || keys.contains("actions/id/targetId") ||
         keys.contains("actions/testAction") || keys.contains("targets/id/targetId") ||
         keys.contains("configurations/id/configurationId");
}

void read_resultstore(TextStream& text, ReportBuilder& builder) {
  ExportReader reader(builder);
  scan_json(text, builder, [&](std::string_view path, const Json& object) { return reader.visit(path, object); });
  reader.finish();
}

}  // namespace

const Format resultstore_format{"resultstore", Syntax::json, is_resultstore, read_resultstore};

}  // namespace regressbot::formats
