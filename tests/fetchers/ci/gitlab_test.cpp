#include "core/pattern.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

struct GitLabProject {
  struct Pipeline {
    std::string status = "success";
    std::string result = "success";  // of its one test; empty if it has no report
    TimePoint updated = FakeClock::start - std::chrono::hours(1);
  };

  void set(int id, const Pipeline& pipeline) {
    const auto paused = server.pause();
    pipelines[id] = pipeline;
  }

  Answer list(int page) const {
    constexpr int page_size = 2;
    std::vector<std::string> listed;
    int place = 0;
    for (const auto& [id, pipeline] : pipelines) {
      if (place++ / page_size + 1 == page) {
        listed.push_back(fmt::format(
            R"({{"id":{0},"status":"{1}","ref":"trunk","sha":"c{0}","web_url":"https://git.example/p/{0}","created_at":"2026-11-01T00:00:00.000Z","updated_at":"{2}"}})",
            id, pipeline.status, format_time(pipeline.updated)));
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
      return list(std::stoi(request.parameter("page")));
    }
    const std::string& result = pipelines.at(std::stoi(*Pattern(R"((\d+)/test_report$)").capture(request.path))).result;
    const std::string suite = fmt::format(
        R"({{"name":"rspec","test_cases":[{{"status":"{}","name":"t","classname":"App","execution_time":1}}]}})",
        result);
    return {.body = fmt::format(R"({{"total_count":0,"test_suites":[{}]}})", result.empty() ? "" : suite)};
  }

  std::map<int, Pipeline, std::greater<>> pipelines;
  LoopbackServer server{[this](const Received& request) { return answer(request); }};
  Watcher watcher{
      fmt::format("type = 'gitlab'\nurl = '{}'\nproject = 'acme/app'\ntoken = 'glpat-secret'", server.url("/"))};
};

TEST_CASE_FIXTURE(GitLabProject, "finished pipelines of the default branch are taken from every page") {
  set(1, {.status = "failed", .result = "", .updated = FakeClock::start - std::chrono::days(40)});
  set(2, {});
  set(3, {.status = "canceled"});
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
