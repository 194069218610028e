#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/model/report.h"

// What build event files, bazel-testlogs folders and ResultStore exports have in common.
namespace regressbot::formats {

// One attempt at one shard of a test target.
struct TestAction {
  std::optional<int> shard;  // from 1
  int run = 0;               // with --runs_per_test
  int attempt = 0;
  std::optional<Status> status;
  std::optional<double> seconds;
  bool cached = false;
  std::string message;
  std::string test_xml;  // the URI of its report, if that is a file of its own
  std::vector<Case> cases;
  std::vector<std::string> suites;  // one for each case that came from a report
  bool complete = true;             // false: it has cases that we could not get
};

struct ConfiguredTarget {
  std::optional<Status> status;  // Bazel's verdict over all shards and attempts
  std::optional<std::string> build_failure;
  std::optional<double> seconds;
  std::vector<TestAction> actions;
};

struct Invocation {
  // By label, then by the id of the configuration.
  std::map<std::string, std::map<std::string, ConfiguredTarget>> targets;
  std::map<std::string, std::string> configuration_names;  // by id; the ids change with any flag, the names do not
  bool had_ids_as_variants = false;                        // a release did not ask this service for the names
};

// Moves the cases and own failures of a test.xml into its action.
void take_test_xml(TestAction& action, Report test_xml);

// Bazel has no field for the commit, so teams put it in a property: COMMIT_SHA, STABLE_GIT_COMMIT, BUILD_SCM_REVISION.
bool names_a_commit(std::string_view key, std::string_view value);

// A target for each label and configuration. A label with several configurations gets them as variants.
std::vector<Target> targets_of(Invocation invocation);

}  // namespace regressbot::formats
