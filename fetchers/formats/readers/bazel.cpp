#include "fetchers/formats/readers/bazel.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <unordered_set>

#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/readers/grouped_cases.h"
#include "fetchers/formats/report_builder.h"

namespace regressbot::formats {
namespace {

// What Bazel calls the one case that it makes up for a test that writes no XML: "//net:dns_test" is "net/dns_test".
std::string stand_in_name(std::string_view label) {
  const std::string path = replace_all(label.substr(contains(label, "//") ? label.find("//") + 2 : 0), ":", "/");
  return path.size() > 1 && path.front() == '/' ? path.substr(1) : path;
}

// Cases without a class name are told apart only by their suites, which may be in different shards.
void qualify_names_by_suite(std::vector<TestAction>& actions, const std::string& stand_in) {
  std::vector<GroupedCase> grouped;
  for (TestAction& action : actions) {
    const int64_t round = int64_t{action.run} << 32 | action.attempt;
    for (size_t i = 0; i < action.suites.size(); ++i) {
      if (action.cases[i].name != stand_in) {
        grouped.push_back({.record = &action.cases[i], .group = action.suites[i], .round = round});
      }
    }
  }
  qualify_shared_names(grouped);
}

// Gives an action without cases the stand-in case, and every case the facts of its action.
void fill_in_cases(TestAction& action, const std::string& stand_in) {
  static const Pattern shard_suffix(R"(_shard_\d+/\d+$)");
  if (action.cases.empty() && action.status) {
    action.cases.push_back(
        {.name = stand_in, .message = action.message, .seconds = action.seconds, .status = *action.status});
    action.complete = action.complete && has_passed(*action.status);
  } else if (action.cases.size() == 1 && shard_suffix.replace_all(action.cases.front().name, "") == stand_in) {
    Case& made_up = action.cases.front();
    made_up.name = stand_in;
    made_up.seconds = action.seconds ? action.seconds : made_up.seconds;
    // A test that crashed never wrote its report, and its cases have not vanished.
    action.complete = action.complete && made_up.status != Status::failed;
  }
  for (Case& record : action.cases) {
    record.shard = action.shard;
    record.cached = action.cached;
  }
}

// `attempts` are those of one shard and run, in order. The last one decides.
void add_attempts(Target& target, std::span<TestAction> attempts) {
  const TestAction& last = attempts.back();
  // The action's own failure counts only if no failed case explains it.
  const bool cases_explain_it = last.status == Status::failed && has_failed_case(last.cases);
  Status own = cases_explain_it ? Status::passed : last.status.value_or(Status::passed);
  if (attempts.size() > 1) {
    std::unordered_set<std::string_view> tried_again;
    for (const Case& record : last.cases) {
      tried_again.insert(record.name);
    }
    for (TestAction& earlier : attempts.first(attempts.size() - 1)) {
      // Drop cases that the last attempt lacks, or the stand-in case of a crashed attempt would stay failed.
      std::erase_if(earlier.cases, [&](const Case& record) { return !tried_again.contains(record.name); });
    }
    own = has_failed_case(last.cases) ? own : worst_of(own, Status::flaky);
  }
  if (own != Status::passed) {
    target.stated_status = worst_of(target.stated_status.value_or(own), own);
  }
  if (own == Status::failed && target.message.empty()) {
    target.message = last.message;
  }
  target.complete = target.complete && last.complete;
  std::unordered_set<std::string> seen;
  for (TestAction& action : attempts) {
    for (Case& record : action.cases) {
      record.retry =
          record.retry || (attempts.size() > 1 && !seen.insert(record.name).second && &action != attempts.data());
      target.cases.push_back(std::move(record));
    }
  }
}

Target target_of(const std::string& label, ConfiguredTarget configured) {
  Target target{.name = label, .message = configured.build_failure.value_or(""), .seconds = configured.seconds};
  std::vector<TestAction>& actions = configured.actions;
  std::ranges::stable_sort(actions, {}, [](const TestAction& a) { return std::tie(a.shard, a.run, a.attempt); });
  const std::string stand_in = stand_in_name(label);
  qualify_names_by_suite(actions, stand_in);
  // Build events give a shard number even to a test that is not sharded.
  const bool is_sharded = !actions.empty() && actions.back().shard > 1;
  for (TestAction& action : actions) {
    if (!is_sharded) {
      action.shard.reset();
    }
    fill_in_cases(action, stand_in);
  }
  target.cached = !actions.empty() && std::ranges::all_of(actions, &TestAction::cached);
  for (auto first = actions.begin(); first != actions.end();) {
    const auto end = std::find_if(first, actions.end(), [&](const TestAction& action) {
      return action.shard != first->shard || action.run != first->run;
    });
    add_attempts(target, {first, end});
    first = end;
  }
  if (configured.build_failure || configured.status) {
    target.stated_status = configured.build_failure ? Status::failed : configured.status;
  }
  target.complete = target.complete && !actions.empty() && target.stated_status != Status::unknown;
  return target;
}

}  // namespace

void take_test_xml(TestAction& action, Report test_xml) {
  action.complete = action.complete && is_complete(test_xml);
  for (Target& suite : test_xml.targets) {
    std::ranges::move(suite.cases, std::back_inserter(action.cases));
    action.suites.resize(action.cases.size(), kept_group_name(suite.name));
    if (suite.stated_status == Status::failed) {
      action.status = action.status.value_or(Status::failed);
      action.message = suite.message;
    }
  }
}

bool names_a_commit(std::string_view key, std::string_view value) {
  static const Pattern commit_key(R"((?i)(commit|revision|(^|[^a-z])sha1?)([-_.]?(sha|id|hash))?$)");
  static const Pattern hash("^[[:xdigit:]]{6,64}$");
  return commit_key.found_in(key) && hash.found_in(value);
}

std::vector<Target> targets_of(Invocation invocation) {
  std::vector<Target> targets;
  for (auto& [label, configurations] : invocation.targets) {
    std::map<std::string_view, size_t> uses;
    for (const auto& [id, configured] : configurations) {
      ++uses[invocation.configuration_names[id]];
    }
    for (auto& [id, configured] : configurations) {
      Target& target = targets.emplace_back(target_of(label, std::move(configured)));
      if (configurations.size() > 1) {
        const std::string& name = invocation.configuration_names[id];
        target.variant = !name.empty() && uses[name] == 1 ? name : id;
        if (invocation.had_ids_as_variants && target.variant != id) {
          target.former_variant = id;
        }
      }
    }
  }
  return targets;
}

}  // namespace regressbot::formats
