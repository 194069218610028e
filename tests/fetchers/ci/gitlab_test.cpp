#include "core/pattern.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

struct GitLabProject {
  struct Pipeline {
    std::string status = "success";
    std::string result = "success";  // of its one test; empty if it has no report
    TimePoint updated = FakeClock::start - std::chrono::hours(1);
    std::string source = "push";
    std::string ref = "trunk";
    int parent = 0;
    std::string suite;  // as JSON, in place of `result`
  };

  void set(int id, const Pipeline& pipeline) {
    const auto paused = server.pause();
    pipelines[id] = pipeline;
  }

  static std::string pipeline_json(int id, const Pipeline& pipeline) {
    return fmt::format(
        R"({{"id":{0},"project_id":7,"status":"{1}","source":"{2}","ref":"{3}","sha":"c{0}","web_url":"https://git.example/p/{0}","created_at":"2026-11-01T00:00:00.000Z","updated_at":"{4}"}})",
        id, pipeline.status, pipeline.parent == 0 ? pipeline.source : "parent_pipeline", pipeline.ref,
        format_time(pipeline.updated));
  }

  // Beside its children, each pipeline has a trigger that never fired and one for another project.
  Answer bridges(int parent) const {
    std::vector<std::string> listed{R"({"downstream_pipeline":null})",
                                    R"({"downstream_pipeline":{"id":99,"project_id":8,"status":"running"}})"};
    for (const auto& [id, pipeline] : pipelines) {
      if (pipeline.parent == parent) {
        listed.push_back(fmt::format(R"({{"downstream_pipeline":{}}})", pipeline_json(id, pipeline)));
      }
    }
    return {.body = "[" + join(listed, ",") + "]"};
  }

  Answer list(int page, bool children) const {
    constexpr int page_size = 2;
    std::vector<std::string> listed;
    int place = 0;
    for (const auto& [id, pipeline] : pipelines) {
      if (children == (pipeline.parent != 0) && place++ / page_size + 1 == page) {
        listed.push_back(pipeline_json(id, pipeline));
      }
    }
    return {.body = "[" + join(listed, ",") + "]",
            .headers = {{"x-next-page", page * page_size < place ? std::to_string(page + 1) : ""}}};
  }

  Answer answer(const Received& request) const {
    const std::string project = "/api/v4/projects/acme%2Fapp";
    if (request.header("PRIVATE-TOKEN") != "glpat-secret") {
      return {.status = 401, .body = R"({"message":"401 Unauthorized"})"};
    }
    if (request.path == project) {
      return {.body = R"({"default_branch":"trunk"})"};
    }
    if (request.path == project + "/pipelines" && request.parameter("ref") == "trunk") {
      return list(std::stoi(request.parameter("page")), request.parameter("source") == "parent_pipeline");
    }
    const int id = std::stoi(*Pattern(R"(/pipelines/(\d+)/)").capture(request.path));
    if (request.path.ends_with("/bridges")) {
      return bridges(id);
    }
    const std::string& result = pipelines.at(id).result;
    const std::string suite =
        !pipelines.at(id).suite.empty()
            ? pipelines.at(id).suite
            : fmt::format(
                  R"({{"name":"rspec","test_cases":[{{"status":"{}","name":"t","classname":"App","execution_time":1}}]}})",
                  result);
    return {.body = fmt::format(R"({{"total_count":0,"test_suites":[{}]}})", result.empty() ? "" : suite)};
  }

  std::map<int, Pipeline, std::greater<>> pipelines;
  LoopbackServer server{[this](const Received& request) { return answer(request); }};
  std::string settings =
      fmt::format("type = 'gitlab'\nurl = '{}'\nproject = 'acme/app'\ntoken = 'glpat-secret'\n", server.url("/"));
  Watcher watcher{settings};
};

TEST_CASE_FIXTURE(GitLabProject, "finished pipelines of the default branch are taken from every page") {
  set(1, {.status = "failed", .result = "", .updated = FakeClock::start - std::chrono::days(40)});
  set(2, {});
  set(3, {.status = "canceled", .result = ""});
  set(4, {.status = "running"});
  set(5, {.status = "manual"});
  set(6, {.status = "failed", .result = ""});
  set(7, {.status = "some_new_word"});
  REQUIRE(watcher.poll() == "2h 5h 6h!");
  CHECK(watcher.runs[0].commit == "c2");
  CHECK(watcher.runs[0].branch == "trunk");
  CHECK(watcher.runs[0].url == "https://git.example/p/2");
  CHECK(watcher.runs[1].selective);
  set(4, {});
  CHECK(watcher.poll() == "4");
  CHECK(watcher.error == "");
}

TEST_CASE_FIXTURE(GitLabProject,
                  "a report is read once GitLab's cache of it has expired, and a retried job amends it") {
  set(1, {.status = "failed", .result = "failed", .updated = watcher.clock.now()});
  CHECK(watcher.poll() == "");
  watcher.clock.advance(std::chrono::minutes(2));
  CHECK(watcher.poll() == "1");

  set(1, {.updated = watcher.clock.now()});
  watcher.clock.advance(std::chrono::minutes(2));
  REQUIRE(watcher.poll() == "1a");
  CHECK(watcher.last_results() == "App.t=passed");

  set(1, {.updated = watcher.clock.now()});
  watcher.clock.advance(std::chrono::minutes(2));
  CHECK(watcher.poll() == "");
}

TEST_CASE_FIXTURE(GitLabProject, "statuses from outside, scans and merge requests are not the branch's pipelines") {
  set(1, {});
  set(2, {.status = "failed", .result = "", .source = "external"});
  set(3, {.status = "failed", .result = "", .source = "security_orchestration_policy"});
  set(4, {.status = "failed", .result = "failed", .source = "merge_request_event"});
  set(5, {.status = "failed", .result = "failed", .ref = "refs/merge-requests/14/head"});
  CHECK(watcher.poll() == "1");
}

TEST_CASE_FIXTURE(GitLabProject, "a cancelled pipeline is judged on the jobs that finished") {
  set(1, {.status = "canceled", .result = "failed"});
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "App.t=failed");
  CHECK_FALSE(watcher.runs[0].report.complete);
}

TEST_CASE_FIXTURE(GitLabProject, "a pipeline that fails after a pause without any report is broken") {
  set(1, {.status = "manual", .result = ""});
  CHECK(watcher.poll() == "");
  set(1, {.status = "failed", .result = "", .updated = FakeClock::start - std::chrono::minutes(5)});
  CHECK(watcher.poll() == "1!");
}

TEST_CASE_FIXTURE(GitLabProject, "a pipeline without tests of its own is judged on its children's, once they end") {
  set(1, {.result = ""});
  set(2, {.result = "", .parent = 1});
  set(3, {.status = "running", .parent = 2});
  CHECK(watcher.poll() == "");
  set(3, {.status = "failed", .result = "failed", .parent = 2});
  REQUIRE_MESSAGE(watcher.poll() == "1", watcher.error);
  CHECK(watcher.last_results() == "App.t=failed");
}

TEST_CASE_FIXTURE(GitLabProject, "a child that is a run of its own makes its siblings' tests no missing ones") {
  set(2, {.parent = 1});
  Watcher children(settings + "trigger = 'parent_pipeline'");
  REQUIRE(children.poll() == "2");
  CHECK(children.runs[0].selective);
}

TEST_CASE_FIXTURE(GitLabProject, "a failed pipeline whose only report GitLab could not read is broken, and says why") {
  set(1, {.status = "failed", .suite = R"({"name":"jest","suite_error":"JUnit XML parsing failed","test_cases":[]})"});
  REQUIRE(watcher.poll() == "1!");
  CHECK_CONTAINS(watcher.runs[0].breakage, "jest: JUnit XML parsing failed");
}

TEST_CASE_FIXTURE(GitLabProject, "a test listed as passed and as failed was retried only if the pipeline passed") {
  const std::string suite =
      R"({"name":"jest","test_cases":[{"name":"t","status":"success"},{"name":"t","status":"failed"}]})";
  set(1, {.suite = suite});
  set(2, {.status = "failed", .suite = suite});
  REQUIRE(watcher.poll() == "1h 2h");
  CHECK(status_of(watcher.runs[0].report.targets.at(0)) == Status::flaky);
  CHECK(watcher.runs[0].report.targets[0].cases.back().retry);
  CHECK(status_of(watcher.runs[1].report.targets.at(0)) == Status::failed);
}

TEST_CASE_FIXTURE(GitLabProject, "tests of one name in two files of a job stay apart") {
  set(1, {.suite = R"({"name":"jest: [linux, 20]","test_cases":[{"name":"works","file":"./cart.js","status":"failed"},
      {"name":"works","file":"./login.js","status":"success"},{"name":"adds","file":"./cart.js","status":"success"}]})"});
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "cart.js.works=failed login.js.works=passed adds=passed");
  const Target& job = watcher.runs[0].report.targets.at(0);
  CHECK(job.name == "jest: [linux, 20]");
  CHECK(job.cases[0].former_name == "works");
  CHECK(job.cases[0].file == "./cart.js");
  CHECK_FALSE(job.cases[2].former_name);
}

TEST_CASE_FIXTURE(GitLabProject, "GitLab's own words explain a refusal") {
  Watcher stranger(fmt::format("type = 'gitlab'\napi = '{}'\nproject = 42", server.url("/api/v4")));
  stranger.poll();
  CHECK_CONTAINS(stranger.error, "/api/v4/projects/42: HTTP 401 (401 Unauthorized); check `project`");
}

TEST_CASE_FIXTURE(GitLabProject, "the program tells of a test that breaks in GitLab") {
  set(1, {});
  set(2, {});
  watcher.told_by_program();
  set(3, {.status = "failed", .result = "failed"});
  const std::string told = watcher.told_by_program();
  CHECK_CONTAINS(told, "App.t is failing");
  CHECK_CONTAINS(told, "https://git.example/p/3");
}

}  // namespace
}  // namespace regressbot::testing
