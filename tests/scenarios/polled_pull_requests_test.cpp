// A team that changes nothing in its CI gets the comment, from polled runs.
#include <fmt/core.h>

#include "core/pattern.h"
#include "tests/scenarios/world.h"
#include "tests/support/review_stand_in.h"

namespace regressbot::testing {
namespace {

struct PolledRun {
  int pull = 0;  // 0: of main
  bool fails = false;
  bool is_of_a_fork = false;
  bool was_cancelled = false;
};

std::string commit_of_run(size_t id) { return fmt::format("{:07}{:033}", id, 0); }

// The runs of acme/app, numbered from 1, as both services list them. Pull request 9 is closed.
class PolledRuns {
 public:
  void add(const PolledRun& run) {
    const auto lock = server_.pause();
    runs_.push_back(run);
  }

  std::string source(bool is_github) const {
    return fmt::format("[[source]]\nname = 'ci'\nbranch = 'main'\npull_requests = true\n{} = '{}'\n",
                       is_github ? "type = 'github-actions'\nrepo = 'acme/app'\nworkflow = 'ci.yml'\napi"
                                 : "type = 'gitlab'\nproject = 'acme/app'\ndelay = '0s'\nurl",
                       server_.url());
  }

 private:
  static std::string workflow_run(size_t id, const PolledRun& run) {
    const bool names_it = run.pull != 0 && run.pull != 9 && !run.is_of_a_fork;
    return fmt::format(
        R"({{"id":{},"run_attempt":1,"event":"{}","status":"completed","conclusion":"{}","head_branch":"{}","head_sha":"{}",)"
        R"("repository":{{"id":1}},"head_repository":{},"pull_requests":[{}]}})",
        id, run.pull == 0 ? "push" : "pull_request",
        run.was_cancelled ? "cancelled"
        : run.fails       ? "failure"
                          : "success",
        run.pull == 0 || run.is_of_a_fork ? "main" : "topic", commit_of_run(id),
        run.is_of_a_fork ? R"({"id":2,"full_name":"alice/app"})" : R"({"id":1,"full_name":"acme/app"})",
        names_it ? fmt::format(
                       R"({{"number":77,"base":{{"repo":{{"id":3}}}}}},{{"number":{},"base":{{"repo":{{"id":1}}}}}})",
                       run.pull)
                 : "");
  }

  static std::string pipeline(size_t id, const PolledRun& run) {
    return fmt::format(
        R"({{"id":{},"status":"{}","source":"{}","ref":"{}","sha":"{}","updated_at":"2026-01-01T00:00:00Z"}})", id,
        run.was_cancelled ? "canceled"
        : run.fails       ? "failed"
                          : "success",
        run.pull == 0 ? "push" : "merge_request_event",
        run.pull == 0 ? "main" : fmt::format("refs/merge-requests/{}/head", run.pull), commit_of_run(id));
  }

  std::string list(bool of_pulls, std::string (*describe)(size_t, const PolledRun&)) const {
    std::vector<std::string> listed;
    for (size_t id = runs_.size(); id > 0; --id) {
      if ((runs_[id - 1].pull != 0) == of_pulls) {
        listed.push_back(describe(id, runs_[id - 1]));
      }
    }
    return "[" + join(listed, ",") + "]";
  }

  std::string answer(const Received& request) const {
    const std::string& path = request.path;
    if (path.ends_with("/runs")) {
      return R"({"workflow_runs":)" + list(request.parameter("event") == "pull_request", workflow_run) + "}";
    }
    if (path.ends_with("/pipelines")) {
      return list(request.parameter("source") == "merge_request_event", pipeline);
    }
    if (path.ends_with("/pulls")) {
      return request.parameter("head") == "alice:main" ? R"([{"number":6,"head":{"label":"alice:main"}}])" : "[]";
    }
    const std::string number = Pattern(R"(/(\d+)(?:/\w+)?$)").capture(path).value();
    if (contains(path, "/merge_requests/")) {
      return number == "9" ? R"({"state":"merged"})" : R"({"state":"opened"})";
    }
    if (path.ends_with("/artifacts")) {
      return fmt::format(R"({{"artifacts":[{{"id":{},"name":"test-results"}}]}})", number);
    }
    const bool fails = runs_.at(std::stoul(number) - 1).fails;
    if (path.ends_with("/zip")) {
      return (fails ? SampleRun{.failed = {3}} : SampleRun()).junit();
    }
    return fmt::format(R"({{"test_suites":[{{"name":"app","test_cases":[{{"status":"{}","name":"test3"}}]}}]}})",
                       fails ? "failed" : "success");
  }

  std::vector<PolledRun> runs_;
  LoopbackServer server_{[this](const Received& request) { return Answer{.body = answer(request)}; }};
};

}  // namespace

TEST_CASE("polled runs of pull requests get the comment, and stay out of the history") {
  bool is_github = true;
  SUBCASE("on GitHub") {}
  SUBCASE("on GitLab") { is_github = false; }
  PolledRuns ci;
  ReviewStandIn forge;
  const World world(ci.source(is_github) + (is_github ? forge.github_config() : forge.gitlab_config()));
  for (const PolledRun& run : {PolledRun{}, {}, {5, true}, {6, true, true}, {7}, {9, true}}) {
    ci.add(run);
  }
  world.succeed({"run", "--once"});
  REQUIRE(forge.comments().size() == 2);
  CHECK(forge.comments()[0].pull == 5);
  CHECK(forge.comments()[1].pull == 6);
  CHECK_CONTAINS(forge.comments()[1].body, "`test3` in `app`");

  ci.add({.pull = 5});
  ci.add({.pull = 6, .is_of_a_fork = true, .was_cancelled = true});
  world.succeed({"run", "--once"});
  REQUIRE(forge.comments().size() == 2);
  CHECK_CONTAINS(forge.comments()[0].body, "Passed");
  CHECK_CONTAINS(forge.comments()[1].body, "Blocked");
  CHECK(world.stored_runs() == Words{"1", "2"});
  CHECK(world.open_findings().empty());
}

}  // namespace regressbot::testing
