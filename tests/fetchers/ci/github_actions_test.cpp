#include "core/crypto.h"
#include "core/pattern.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

struct Workflow {
  struct Run {
    std::string conclusion = "success";  // empty while it runs
    int attempt = 1;
    std::string event = "push";
    std::string head_repository = R"({"id":1})";
  };
  struct Artifact {
    int run = 0;
    std::string name;
    std::string zip;  // empty once it has expired
  };

  void set(int id, const Run& run) {
    const auto paused = api.pause();
    runs[id] = run;
  }

  void upload(int run, const std::string& name, const std::string& file) {
    const auto paused = api.pause();
    artifacts.push_back({run, name, file.empty() ? "" : zip_of({{"out/report.xml", file}})});
  }

  Answer page_of_list(const Received& request, std::string_view key, const std::vector<std::string>& all) const {
    constexpr size_t page_size = 2;
    const size_t page = parse_integer(request.parameter("page")).value_or(1);
    const size_t first = std::min((page - 1) * page_size, all.size());
    Answer answer{.body =
                      fmt::format(R"({{"{}":[{}]}})", key,
                                  join(std::span(all).subspan(first, std::min(page_size, all.size() - first)), ","))};
    answer.headers.emplace_back("ETag", to_hex(sha256(answer.body + std::to_string(all.size()))));
    if (page * page_size < all.size()) {
      answer.headers.emplace_back("Link", fmt::format(R"(<{}?page={}>; rel="next")", api.url(request.path), page + 1));
    }
    not_modified += request.header("If-None-Match") == answer.headers[0].second ? 1 : 0;
    return request.header("If-None-Match") == answer.headers[0].second ? Answer{.status = 304} : answer;
  }

  Answer answer(const Received& request) const {
    if (refusal || request.header("Authorization") != "Bearer ghp-secret") {
      return refusal.value_or(Answer{.status = 401});
    }
    std::vector<std::string> listed;
    if (request.path == "/repos/acme/app/actions/workflows/ci.yml/runs") {
      for (const auto& [id, run] : runs) {
        listed.push_back(fmt::format(
            R"({{"id":{},"run_attempt":{},"event":"{}","status":"{}","conclusion":"{}","head_branch":"main","head_sha":"abc","created_at":"2026-12-01T10:00:00Z","repository":{{"id":1}},"head_repository":{}}})",
            id, run.attempt, run.event, run.conclusion.empty() ? "in_progress" : "completed", run.conclusion,
            run.head_repository));
      }
      return page_of_list(request, "workflow_runs", listed);
    }
    if (const auto run = Pattern(R"(/runs/(\d+)/artifacts$)").capture(request.path)) {
      for (size_t id = artifacts.size(); id > 0; --id) {
        if (artifacts[id - 1].run == std::stoi(*run)) {
          listed.push_back(fmt::format(R"({{"id":{},"name":"{}","expired":false}})", id, artifacts[id - 1].name));
        }
      }
      return page_of_list(request, "artifacts", listed);
    }
    if (const auto id = Pattern(R"(/artifacts/(\d+)/zip$)").capture(request.path)) {
      return artifacts.at(std::stoi(*id) - 1).zip.empty()
                 ? Answer{.status = 410}
                 : Answer{.status = 302, .headers = {{"Location", blobs.url("/" + *id)}}};
    }
    return {.body = R"({"default_branch":"main"})"};
  }

  std::map<int, Run, std::greater<>> runs;
  std::vector<Artifact> artifacts;
  std::optional<Answer> refusal;
  mutable std::atomic<int> not_modified = 0;
  LoopbackServer api{[this](const Received& request) { return answer(request); }};
  LoopbackServer blobs{[this](const Received& request) {
    const auto paused = api.pause();
    return Answer{.body = artifacts.at(std::stoi(request.path.substr(1)) - 1).zip};
  }};
  Watcher watcher{
      fmt::format("type = 'github-actions'\nrepo = 'acme/app'\nworkflow = 'ci.yml'\ntoken = 'ghp-secret'\n"
                  "variant = 'junit-(.+)'\napi = '{}'",
                  api.url())};
};

TEST_CASE_FIXTURE(Workflow, "reports are read from zipped artifacts, which are fetched without the token") {
  set(1, {});
  upload(1, "junit-linux", junit_of("P"));
  upload(1, "coverage-report", "<html>87%</html>");
  upload(1, "installer", junit_of("FFF"));
  upload(1, "junit-macos", junit_of("F"));
  REQUIRE_MESSAGE(watcher.poll() == "1", watcher.error);
  CHECK(watcher.last_results() == "linux:t1=passed macos:t1=failed");
  CHECK(is_complete(watcher.runs[0].report));
  REQUIRE(blobs.requests().size() == 3);
  CHECK(blobs.requests()[0].header("Authorization") == "");
}

TEST_CASE_FIXTURE(Workflow, "a run's artifacts are all fetched before room is asked for to read them") {
  set(1, {});
  upload(1, "junit-linux", junit_of("P"));
  upload(1, "junit-windows", "");
  upload(1, "junit-macos", junit_of("F"));
  size_t room = 0;
  watcher.wait_for_room = [&](size_t bytes, const std::stop_token&) {
    CHECK(blobs.requests().size() == 2);
    room = bytes;
  };
  REQUIRE_MESSAGE(watcher.poll() == "1", watcher.error);
  CHECK(watcher.last_results() == "linux:t1=passed macos:t1=failed");
  CHECK(room == artifacts[0].zip.size() + artifacts[2].zip.size());
}

TEST_CASE_FIXTURE(Workflow, "a fork's main, pull requests and cancelled runs are never taken") {
  set(1, {});
  set(2, {.head_repository = R"({"id":2})"});
  set(3, {.head_repository = "null"});
  set(4, {.event = "pull_request"});
  set(5, {.conclusion = "cancelled"});
  for (int run = 1; run <= 5; ++run) {
    upload(run, "junit-linux", junit_of("F"));
  }
  CHECK(watcher.poll() == "1");
}

TEST_CASE_FIXTURE(Workflow, "a re-run amends its run with the new artifacts alone") {
  set(1, {.conclusion = "failure"});
  upload(1, "junit-linux", junit_of("P"));
  upload(1, "junit-macos", junit_of("F"));
  CHECK(watcher.poll() == "1");
  set(1, {.conclusion = "", .attempt = 2});
  upload(1, "junit-macos", junit_of("P"));
  CHECK(watcher.poll() == "");
  set(1, {.attempt = 2});
  REQUIRE(watcher.poll() == "1a");
  CHECK(watcher.last_results() == "macos:t1=passed");

  watcher.cursor.clear();
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "linux:t1=passed macos:t1=failed macos:t1=passed");
  CHECK(watcher.runs[0].report.targets.back().cases.at(0).retry);
}

TEST_CASE_FIXTURE(Workflow, "expired and broken artifacts are neither an outage nor missing tests") {
  set(1, {.conclusion = "failure"});
  upload(1, "junit-linux", "");
  set(2, {});
  upload(2, "junit-linux", "");
  upload(2, "junit-macos", junit_of("P"));
  set(3, {});
  upload(3, "junit-linux", junit_of("PP").substr(0, 60));
  upload(3, "junit-macos", junit_of("P"));
  set(4, {.conclusion = "startup_failure"});
  REQUIRE(watcher.poll() == "2h 3h 4h!");
  CHECK_FALSE(is_complete(watcher.runs[0].report));
  CHECK_FALSE(is_complete(watcher.runs[1].report));
  CHECK_CONTAINS(watcher.runs[1].report.warnings.at(0), "junit-linux");
}

TEST_CASE_FIXTURE(Workflow, "the daemon asks for the list of runs conditionally") {
  const auto fetcher = watcher.fetcher();
  watcher.poll_with(*fetcher);
  watcher.poll_with(*fetcher);
  CHECK(not_modified == 1);
  set(1, {});
  upload(1, "junit-linux", junit_of("P"));
  CHECK(watcher.poll_with(*fetcher) == "1");
}

TEST_CASE_FIXTURE(Workflow, "both of GitHub's rate limits are told from a lack of permission") {
  const auto wait_after = [&](const Answer& answer) {
    {
      const auto paused = api.pause();
      refusal = answer;
    }
    watcher.poll();
    return watcher.retry_after;
  };
  CHECK(wait_after({.status = 403, .headers = {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "1796127000"}}}) ==
        std::chrono::minutes(10));
  CHECK(wait_after({.status = 403, .body = R"({"message":"You have exceeded a secondary rate limit"})"}) ==
        std::chrono::minutes(1));
  CHECK_FALSE(wait_after({.status = 403, .body = R"({"message":"Resource not accessible"})"}));
  CHECK_CONTAINS(watcher.error, "HTTP 403 (Resource not accessible); check `repo`");
}

TEST_CASE_FIXTURE(Workflow, "the program tells of a test that breaks in Actions, and of the re-run that passes it") {
  set(1, {});
  upload(1, "junit-linux", junit_of("PP"));
  CHECK(watcher.told_by_program() == "");
  set(2, {.conclusion = "failure"});
  upload(2, "junit-linux", junit_of("PF"));
  CHECK_CONTAINS(watcher.told_by_program(), "t2 is failing");
  set(2, {.attempt = 2});
  upload(2, "junit-linux", junit_of("PP"));
  CHECK_CONTAINS(watcher.told_by_program(), "t2");
  CHECK(watcher.told_by_program() == "");
}

}  // namespace
}  // namespace regressbot::testing
