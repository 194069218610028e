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
    std::string annotation;  // of its one job; if empty, the token may not read it
    int minutes = 10;
  };
  struct Artifact {
    int run = 0;
    std::string name;
    std::string zip;  // empty once it has expired
    TimePoint created;
  };

  void set(int id, const Run& run) {
    const auto paused = api.pause();
    runs[id] = run;
    starts[id] = now += std::chrono::seconds(1);
  }

  void upload(int run, const std::string& name, const std::string& file) {
    const auto paused = api.pause();
    artifacts.push_back(
        {run, name, file.empty() ? "" : zip_of({{"out/report.xml", file}}), now += std::chrono::seconds(1)});
  }

  // Ids do not rise with time.
  static int64_t id_at(size_t index) { return 10'338'854'604 - static_cast<int64_t>(index); }
  const Artifact& artifact_of(const std::string& id) const { return artifacts.at(id_at(0) - std::stoll(id)); }

  std::string settings(std::string_view more) const {
    return fmt::format(
        "type = 'github-actions'\nrepo = 'acme/app'\nworkflow = 'ci.yml'\ntoken = 'ghp-secret'\napi = '{}'\n{}",
        api.url(), more);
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
            R"({{"id":{},"run_attempt":{},"event":"{}","status":"{}","conclusion":"{}","head_branch":"main","head_sha":"abc","created_at":"2026-12-01T10:00:00Z","run_started_at":"{}","updated_at":"{}","repository":{{"id":1}},"head_repository":{}}})",
            id, run.attempt, run.event, run.conclusion.empty() ? "in_progress" : "completed", run.conclusion,
            format_time(starts.at(id)), format_time(starts.at(id) + std::chrono::minutes(run.minutes)),
            run.head_repository));
      }
      return page_of_list(request, "workflow_runs", listed);
    }
    if (const auto run = Pattern(R"(/runs/(\d+)/artifacts$)").capture(request.path)) {
      for (size_t i = artifacts.size(); i-- > 0;) {
        if (artifacts[i].run == std::stoi(*run)) {
          listed.push_back(fmt::format(R"({{"id":{},"name":"{}","expired":false,"created_at":"{}"}})", id_at(i),
                                       artifacts[i].name, format_time(artifacts[i].created)));
        }
      }
      return page_of_list(request, "artifacts", listed);
    }
    if (const auto run = Pattern(R"(/runs/(\d+)/jobs$)").capture(request.path)) {
      return page_of_list(request, "jobs",
                          {R"({"id":900,"name":"lint","conclusion":"success"})",
                           fmt::format(R"({{"id":{},"name":"e2e","conclusion":"cancelled"}})", *run)});
    }
    if (const auto job = Pattern(R"(/check-runs/(\d+)/annotations$)").capture(request.path)) {
      const std::string& annotation = runs.at(std::stoi(*job)).annotation;
      return annotation.empty()
                 ? Answer{.status = 403, .body = R"({"message":"Resource not accessible"})"}
                 : Answer{.body = fmt::format(R"([{{"message":"The operation was canceled."}},{{"message":"{}"}}])",
                                              annotation)};
    }
    if (const auto id = Pattern(R"(/artifacts/(\d+)/zip$)").capture(request.path)) {
      return artifact_of(*id).zip.empty() ? Answer{.status = 410}
                                          : Answer{.status = 302, .headers = {{"Location", blobs.url("/" + *id)}}};
    }
    return {.body = R"({"default_branch":"main"})"};
  }

  std::map<int, Run, std::greater<>> runs;
  std::vector<Artifact> artifacts;
  std::map<int, TimePoint> starts;
  TimePoint now = FakeClock::start - std::chrono::hours(2);
  std::optional<Answer> refusal;
  mutable std::atomic<int> not_modified = 0;
  LoopbackServer api{[this](const Received& request) { return answer(request); }};
  LoopbackServer blobs{[this](const Received& request) {
    const auto paused = api.pause();
    const Artifact& artifact = artifact_of(request.path.substr(1));
    return Answer{.status = contains(artifact.name, "unreachable") ? 503 : 200, .body = artifact.zip};
  }};
  Watcher watcher{settings("variant = 'junit-(.+)'\nmax_size = '4KiB'")};
};

constexpr const char* job_time_out = "The job has exceeded the maximum execution time of 45m0s";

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

TEST_CASE_FIXTURE(Workflow, "a fork's main, pull requests and runs cancelled on purpose are never taken") {
  set(1, {});
  set(2, {.head_repository = R"({"id":2})"});
  set(3, {.head_repository = "null"});
  set(4, {.event = "pull_request"});
  set(5, {.conclusion = "cancelled", .annotation = "The run was canceled by @ada."});
  set(6, {.conclusion = "cancelled", .annotation = "Canceling since a higher priority waiting request for ci exists"});
  set(7, {.conclusion = "action_required"});
  for (int run = 1; run <= 7; ++run) {
    upload(run, "junit-linux", junit_of("F"));
  }
  CHECK(watcher.poll() == "1h");
}

TEST_CASE_FIXTURE(Workflow,
                  "a run whose job timed out is judged on what it reported, and is broken if that is nothing") {
  watcher.poll();
  set(1, {.conclusion = "cancelled", .annotation = job_time_out});
  upload(1, "junit-linux", junit_of("F"));
  set(2, {.conclusion = "cancelled", .annotation = job_time_out});
  set(3, {.conclusion = "cancelled", .annotation = job_time_out});
  upload(3, "junit-linux", junit_of("PP").substr(0, 60));
  REQUIRE(watcher.poll() == "1 2! 3!");
  CHECK_FALSE(watcher.runs[0].report.complete);
  CHECK(watcher.runs[1].breakage == "the job \"e2e\" timed out and left no test results");
  CHECK_CONTAINS(watcher.runs[2].breakage, "junit-linux/out/report.xml");
}

TEST_CASE_FIXTURE(Workflow, "a run that was cancelled for no known reason gives only the tests that it reached") {
  set(1, {.conclusion = "cancelled"});
  upload(1, "junit-linux",
         "<testsuite name='app'><testcase name='ran'/><testcase name='never'><skipped/></testcase></testsuite>");
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "linux:ran=passed");
  CHECK_FALSE(watcher.runs[0].report.complete);
}

TEST_CASE_FIXTURE(Workflow, "without a reason, runs that are cancelled after the same long time have timed out") {
  set(1, {});
  upload(1, "junit-linux", junit_of("P"));
  watcher.poll();
  int run = 1;
  for (const int minutes : {4, 4, 25, 18, 45}) {
    set(++run, {.conclusion = "cancelled", .minutes = minutes});
    CHECK(watcher.poll() == "");
  }
  set(7, {.conclusion = "cancelled", .minutes = 46});
  REQUIRE(watcher.poll() == "7!");
  CHECK_CONTAINS(watcher.runs[0].breakage, "seems to have timed out");
}

TEST_CASE_FIXTURE(Workflow, "an artifact that is too large to fetch or to unpack is named, and the rest are judged") {
  set(1, {.conclusion = "failure"});
  upload(1, "junit-linux", junit_of("F"));
  upload(1, "junit-macos", junit_of(std::string(500, 'P')));
  upload(1, "test-videos", "video");
  artifacts.back().zip.resize(5000);
  watcher.limits.unpacked_size = 2000;
  REQUIRE_MESSAGE(watcher.poll() == "1", watcher.error);
  CHECK(watcher.last_results() == "linux:t1=failed");
  const Report& report = watcher.runs[0].report;
  CHECK_FALSE(report.complete);
  CHECK_CONTAINS(report.warnings.at(0), "left out test-videos");
  CHECK_CONTAINS(report.warnings.at(0), "(max_size)");
  CHECK_CONTAINS(report.warnings.at(1), "limits.unpacked_size");
}

TEST_CASE_FIXTURE(Workflow, "a run waits three polls for an artifact that cannot be fetched, and then goes without") {
  set(1, {});
  upload(1, "junit-unreachable", junit_of("P"));
  upload(1, "junit-linux", junit_of("F"));
  for (const char* taken : {"", "", "", "1"}) {
    REQUIRE(watcher.poll() == taken);
  }
  CHECK(watcher.last_results() == "linux:t1=failed");
  CHECK_CONTAINS(watcher.runs[0].report.warnings.at(0), "left out junit-unreachable");
}

TEST_CASE_FIXTURE(Workflow, "a run none of whose artifacts can be fetched is no outage, and is still awaited") {
  set(1, {.conclusion = "failure"});
  upload(1, "junit-unreachable", junit_of("F"));
  for (int polls = 0; polls < 6; ++polls) {
    CHECK(watcher.poll() == "");
    CHECK_CONTAINS(watcher.error, "HTTP 503");
  }
}

TEST_CASE_FIXTURE(Workflow, "without `variant`, artifacts that hold the same tests are variants, and stay so") {
  Watcher plain(settings(""));
  set(1, {});
  upload(1, "tests-linux", junit_of("P"));
  upload(1, "tests-macos", junit_of("F"));
  REQUIRE(plain.poll() == "1");
  CHECK(plain.last_results() == "tests-linux:t1=passed tests-macos:t1=failed");
  CHECK(plain.runs[0].report.targets.at(0).former_variant == "");
  set(1, {.attempt = 2});
  upload(1, "tests-macos", junit_of("P"));
  REQUIRE(plain.poll() == "1a");
  CHECK(plain.last_results() == "tests-macos:t1=passed");
}

TEST_CASE_FIXTURE(Workflow, "artifacts whose names change with every run do not become variants") {
  Watcher plain(settings(""));
  for (int run = 1; run <= 3; ++run) {
    set(run, {});
    upload(run, fmt::format("tests-linux-{}", run), junit_of("P"));
    upload(run, fmt::format("tests-macos-{}", run), junit_of("P"));
    REQUIRE(plain.poll() == std::to_string(run));
  }
  CHECK(plain.last_results() == "t1=passed t1=passed");
}

TEST_CASE_FIXTURE(Workflow, "two sets of jobs that take turns both become variants") {
  Watcher plain(settings(""));
  for (int run = 1; run <= 5; ++run) {
    const std::string job = run % 2 == 1 ? "tests-os-" : "tests-ui-";
    set(run, {});
    upload(run, job + "a", junit_of("P"));
    upload(run, job + "b", junit_of("P"));
    plain.poll();
    CHECK(plain.last_results() ==
          (run == 2 ? "t1=passed t1=passed" : fmt::format("{0}a:t1=passed {0}b:t1=passed", job)));
  }
}

TEST_CASE_FIXTURE(Workflow, "an artifact that is uploaded only after a failure is no variant") {
  Watcher plain(settings(""));
  for (int run = 1; run <= 3; ++run) {
    set(run, {});
    upload(run, "tests", junit_of(run == 1 ? "P" : "F"));
    if (run > 1) {
      upload(run, "reports", junit_of("F"));
    }
    plain.poll();
  }
  CHECK(plain.last_results() == "t1=failed");
}

TEST_CASE_FIXTURE(Workflow, "beside variants, an artifact that only repeats their failures is left out") {
  Watcher plain(settings(""));
  for (int run = 1; run <= 2; ++run) {
    set(run, {});
    upload(run, "tests-linux", junit_of(run == 1 ? "P" : "F"));
    upload(run, "tests-macos", junit_of("P"));
    if (run > 1) {
      upload(run, "reports", junit_of("F"));
    }
    plain.poll();
  }
  CHECK(plain.last_results() == "tests-linux:t1=failed tests-macos:t1=passed");
}

TEST_CASE_FIXTURE(Workflow, "a page in one artifact is a copy of the JUnit XML in another") {
  set(1, {});
  upload(1, "html-report", "<table><tr><th>Test<th>Status<tr><td>t1<td>Failed</table>");
  upload(1, "junit-linux", junit_of("F"));
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "linux:t1=failed");
}

TEST_CASE_FIXTURE(Workflow, "an old failed run whose only artifact is broken is not taken for an expired one") {
  watcher.clock.advance(std::chrono::hours(48));
  set(1, {.conclusion = "failure"});
  upload(1, "junit-linux", junit_of("PP").substr(0, 60));
  REQUIRE(watcher.poll() == "1!");
  CHECK_CONTAINS(watcher.runs[0].breakage, "junit-linux");
}

TEST_CASE_FIXTURE(Workflow, "a report that lists no tests is a run that broke, but not for a partial source") {
  const Watcher partial(settings("partial = true"));
  set(1, {});
  upload(1, "junit-linux", junit_of("P"));
  CHECK(watcher.told_by_program() == "");
  CHECK(partial.told_by_program() == "");
  set(2, {});
  upload(2, "junit-linux", junit_of(""));
  CHECK_CONTAINS(watcher.told_by_program(), report_lists_no_tests);
  CHECK(partial.told_by_program() == "");
}

TEST_CASE_FIXTURE(Workflow, "a job that times out beside one that reports is one failure, which recovers") {
  int run = 0;
  const auto told_after = [&](const Run& next) {
    set(++run, next);
    upload(run, "junit-linux", junit_of("PP"));
    if (next.annotation.empty()) {
      upload(run, "junit-linux", junit_of("PP", "e2e"));
    }
    return watcher.told_by_program();
  };
  const Run hung{.conclusion = "cancelled", .annotation = job_time_out};
  CHECK(told_after({}) == "");
  std::string told = told_after(hung);
  told += told_after(hung);
  CHECK_CONTAINS(told, "time limit");
  CHECK_CONTAINS(told, "the job \"e2e\" timed out");
  CHECK(told_after(hung) == "");
  told = told_after({});
  told += told_after({});
  CHECK_CONTAINS(to_lower(told), "recovered");
}

TEST_CASE_FIXTURE(Workflow, "a re-run that uploads under a new name holds retries, and is no variant") {
  Watcher plain(settings(""));
  set(1, {.conclusion = "failure"});
  upload(1, "tests-1", junit_of("F"));
  set(1, {.attempt = 2});
  upload(1, "tests-2", junit_of("P"));
  REQUIRE(plain.poll() == "1");
  CHECK(plain.last_results() == "t1=failed t1=passed");
  CHECK(plain.runs[0].report.targets.back().cases.at(0).retry);
}

TEST_CASE_FIXTURE(Workflow, "a release's cursor, which kept only the highest artifact id, loses no re-run") {
  set(1, {.conclusion = "failure"});
  upload(1, "junit-linux", junit_of("F"));
  watcher.poll();
  watcher.cursor =
      fmt::format(R"({{"builds":{{"1":{{"memo":"{}","stored":true,"version":"1"}}}},"floor":"","scope":"{}"}})",
                  id_at(0), *Pattern(R"re("scope":"(\w+)")re").capture(watcher.cursor));
  CHECK(watcher.poll() == "");
  set(1, {.attempt = 2});
  upload(1, "junit-linux", junit_of("P"));
  REQUIRE(watcher.poll() == "1a");
  CHECK(watcher.last_results() == "linux:t1=failed linux:t1=passed");
  CHECK(watcher.runs[0].report.targets.back().cases.at(0).retry);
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

TEST_CASE_FIXTURE(Workflow, "the program tells of a job that keeps timing out, and nothing of cancelled runs") {
  for (int run = 1; run <= 8; ++run) {
    set(run, {.conclusion = run <= 4 ? "success" : "cancelled", .minutes = run <= 4 ? 10 : 3});
    upload(run, "junit-linux", junit_of(run <= 4 ? "PPP" : "P"));
    CHECK(watcher.told_by_program() == "");
  }
  set(9, {.conclusion = "cancelled", .annotation = job_time_out});
  CHECK_CONTAINS(watcher.told_by_program(), "timed out");
  set(10, {.conclusion = "cancelled", .annotation = job_time_out});
  CHECK_CONTAINS(watcher.told_by_program(), "keep breaking");
}

}  // namespace
}  // namespace regressbot::testing
