// Jenkins also stands for what all sources of builds share: the backlog, the order, faults and the cursor.

#include "core/crypto.h"
#include "core/pattern.h"
#include "tests/fetchers/ci/field_mask.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

std::string jenkins_suites(std::string_view status) {
  return fmt::format(
      R"({{"suites":[{{"name":"app","cases":[{{"className":"App","name":"t","status":"{}","duration":0.5}}]}}]}})",
      status);
}

// A parallel stage for each pair, which ran the test of that name.
Answer jenkins_stages(const std::vector<std::pair<std::string, std::string>>& stages) {
  std::vector<std::string> suites;
  suites.reserve(stages.size());
  for (const auto& [stage, test] : stages) {
    suites.push_back(fmt::format(
        R"({{"name":"app","enclosingBlockNames":["{0}","{0}","Test"],"cases":[{{"name":"{1}","status":"PASSED"}}]}})",
        stage, test));
  }
  return {.body = fmt::format(R"({{"suites":[{}]}})", join(suites, ","))};
}

std::string jenkins_cause(std::string_view kind, std::string_view description) {
  return fmt::format(R"({{"causes":[{{"_class":"{}","shortDescription":"{}"}}]}})", kind, description);
}

std::string jenkins_checkout(std::string_view commit, std::string_view branch) {
  return fmt::format(R"({{"lastBuiltRevision":{{"SHA1":"{}","branch":[{{"name":"{}"}}]}}}})", commit, branch);
}

struct JenkinsJob {
  struct Build {
    std::string result = "SUCCESS";  // empty while it runs
    Answer report{.body = jenkins_suites("PASSED")};
    std::string actions = R"({},{"lastBuiltRevision":{"SHA1":"abc123","branch":[{"name":"origin/main"}]}})";
    int minutes = 10;
  };

  void set(int first, int last, const Build& build) {
    const auto paused = server.pause();
    for (int number = first; number <= last; ++number) {
      builds[number] = build;
    }
  }
  void set(int number, const Build& build) { set(number, number, build); }

  Answer list(const std::string& tree) const {
    const int64_t from = *parse_integer(*Pattern(R"(\{(\d+),)").capture(tree));
    const std::string name = tree.substr(0, tree.find('['));
    const int64_t to =
        std::min<int64_t>(*parse_integer(*Pattern(R"((\d+)\}$)").capture(tree)), name == "builds" ? 100 : 9999);
    std::vector<std::string> listed;
    int64_t place = 0;
    for (const auto& [number, build] : builds) {
      if (place >= from && place < to) {
        listed.push_back(
            fmt::format(R"({{"number":{},"result":{},"building":{},"timestamp":{},"duration":{},"actions":[{}]}})",
                        number, build.result.empty() ? "null" : '"' + build.result + '"', build.result.empty(),
                        1'790'000'000'000 + number * 1000, build.minutes * 60'000, build.actions));
      }
      ++place;
    }
    return {.body = pruned_to_tree(fmt::format(R"({{"{}":[{}]}})", name, join(listed, ",")), tree)};
  }

  std::string settings(const std::string& more = "") const {
    return fmt::format("type = 'jenkins'\nurl = '{}'\nuser = 'bot'\ntoken = 'api-token'\n{}", server.url("/job/app/"),
                       more);
  }

  std::map<int, Build, std::greater<>> builds;
  LoopbackServer server{[this](const Received& request) {
    if (request.header("Authorization") != "Basic " + to_base64("bot:api-token")) {
      return Answer{.status = 403, .body = "<html>Authentication required</html>"};
    }
    if (request.path == "/job/app/api/json") {
      return list(request.parameter("tree"));
    }
    const std::optional<std::string> number = Pattern(R"(^/job/app/(\d+)/testReport/api/json$)").capture(request.path);
    Answer report = number ? builds.at(std::stoi(*number)).report : Answer{.status = 404};
    report.body = pruned_to_tree(report.body, request.parameter("tree"));
    return report;
  }};
};

TEST_CASE_FIXTURE(JenkinsJob, "the first poll takes the newest 50 builds as history, and later ones only what is new") {
  set(1, 70, {});
  Watcher watcher(settings());
  watcher.poll();
  REQUIRE(watcher.runs.size() == 50);
  CHECK(watcher.runs.front().id == "21");
  CHECK(watcher.runs.back().historic);
  CHECK(watcher.poll() == "");
  set(71, {.result = "UNSTABLE", .report = {.body = jenkins_suites("REGRESSION")}});
  REQUIRE(watcher.poll() == "71");
  CHECK(watcher.last_results() == "App.t=failed");
  CHECK(watcher.runs[0].commit == "abc123");
  CHECK(watcher.runs[0].url == server.url("/job/app/71/"));
  CHECK(watcher.runs[0].time == TimePoint(Duration(1'790'000'071'000)));
  CHECK(watcher.fetcher()->latest_runs(5).at(4).id == "67");
}

TEST_CASE_FIXTURE(JenkinsJob, "a build that finishes after newer ones is still taken, however many came between") {
  set(1, {});
  set(2, {.result = ""});
  Watcher watcher(settings());
  CHECK(watcher.poll() == "1");
  set(3, 250, {});
  watcher.poll();
  CHECK(watcher.runs.size() == 248);
  const size_t while_waiting = watcher.cursor.size();
  set(2, {});
  CHECK(watcher.poll() == "2");
  CHECK(watcher.cursor.size() < while_waiting / 3);

  const size_t before = server.requests().size();
  CHECK(watcher.poll() == "");
  CHECK(server.requests().size() == before + 1);
}

TEST_CASE_FIXTURE(JenkinsJob, "a failed build without results is broken, and a cancelled one is passed over") {
  Watcher watcher(settings());
  CHECK(watcher.poll() == "");
  set(1, {.result = "FAILURE", .report = {.status = 404}});
  set(2, {.result = "ABORTED",
          .actions = jenkins_cause("jenkins.model.CauseOfInterruption$UserInterruption", "Aborted by ada")});
  set(3, {.report = {.status = 404}});
  set(4, {.result = "FAILURE"});
  REQUIRE(watcher.poll() == "1! 4");
  CHECK_FALSE(is_complete(watcher.runs[1].report));
}

TEST_CASE_FIXTURE(JenkinsJob,
                  "an aborted build is judged on what it reported, and is broken if it timed out with none") {
  const std::string time_out = jenkins_cause(
      "org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution$ExceededTimeout", "Timeout has been exceeded");
  const std::string started = jenkins_cause("hudson.model.Cause$UpstreamCause", "Started by upstream project Timeouts");
  Watcher watcher(settings());
  watcher.poll();
  set(1, {.result = "ABORTED", .report = {.body = jenkins_suites("FAILED")}, .actions = time_out});
  set(2, {.result = "ABORTED", .report = {.status = 404}, .actions = time_out});
  set(3, {.result = "ABORTED", .report = {.status = 404}, .actions = started});
  set(4, {.result = "ABORTED"});
  set(5, {.result = "NOT_BUILT"});
  REQUIRE(watcher.poll() == "1 2! 4");
  CHECK(watcher.runs[1].breakage == "the build timed out and left no test results");
  CHECK_FALSE(watcher.runs[2].report.complete);
}

TEST_CASE_FIXTURE(JenkinsJob, "a time limit that leaves no cause is known by the length of the builds that it aborts") {
  set(1, {});
  set(2, 4, {.result = "ABORTED", .report = {.status = 404}, .minutes = 30});
  CHECK(Watcher(settings()).poll() == "1h 3h! 4h!");
}

TEST_CASE_FIXTURE(JenkinsJob, "a build that was restarted from a stage lacks the earlier stages' tests") {
  set(1,
      {.actions = jenkins_cause("org.jenkinsci.plugins.pipeline.modeldefinition.causes.RestartDeclarativePipelineCause",
                                "Restarted from build #1, stage E2E")});
  Watcher watcher(settings());
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.runs[0].selective);
}

TEST_CASE_FIXTURE(JenkinsJob, "stages that run the same test are variants, also in a build where only one reports") {
  set(1, {.report = jenkins_stages({{"linux", "a"}, {"windows", "a"}, {"lint", "b"}})});
  Watcher watcher(settings());
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "Test/linux:a=passed Test/windows:a=passed b=passed");
  CHECK(watcher.runs[0].report.targets.at(0).former_variant == "");
  CHECK_FALSE(watcher.runs[0].report.targets.at(2).former_variant);
  set(2, {.result = "FAILURE", .report = jenkins_stages({{"linux", "a"}})});
  REQUIRE_MESSAGE(watcher.poll() == "2", watcher.error);
  CHECK(watcher.last_results() == "Test/linux:a=passed");
}

TEST_CASE_FIXTURE(JenkinsJob, "stages that share the tests out are no variants") {
  set(1, {.report = jenkins_stages({{"split0", "a"}, {"split1", "b"}})});
  Watcher watcher(settings());
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "a=passed b=passed");
}

TEST_CASE_FIXTURE(JenkinsJob, "a backlog that a rate limit cuts short goes on where it stopped") {
  set(1, 4, {});
  set(3, {.report = {.status = 429, .headers = {{"Retry-After", "90"}}}});
  Watcher watcher(settings());
  CHECK(watcher.poll() == "1h 2h");
  CHECK(watcher.retry_after == std::chrono::seconds(90));
  set(3, 5, {});
  CHECK(watcher.poll() == "3h 4h 5");
}

TEST_CASE_FIXTURE(JenkinsJob, "newer builds wait only three polls for one that cannot be fetched, which is not lost") {
  Watcher watcher(settings());
  watcher.poll();
  set(1, {.report = {.fault = Fault::reset}});
  set(2, {});
  for (const char* taken : {"", "", "", "2", ""}) {
    CHECK(watcher.poll() == taken);
    CHECK_CONTAINS(watcher.error, "/job/app/1/testReport");
  }
  set(1, {});
  CHECK(watcher.poll() == "1");
}

TEST_CASE_FIXTURE(JenkinsJob, "a report that cannot be understood holds nothing back, and is tried three times") {
  Watcher watcher(settings());
  watcher.poll();
  set(1, {.report = {.body = jenkins_suites("PASSED").substr(0, 40)}});
  set(2, {});
  for (const char* taken : {"2", "", ""}) {
    CHECK(watcher.poll() == taken);
    CHECK_CONTAINS(watcher.error, "/job/app/1/testReport");
  }
  watcher.poll();
  CHECK(watcher.error == "");
}

TEST_CASE_FIXTURE(JenkinsJob, "the configurations of a matrix job are variants") {
  const auto child = [](std::string_view axis, const std::string& result) {
    return fmt::format(R"({{"child":{{"number":1,"url":"https://ci.example/job/app/{}/1/"}},"result":{}}})", axis,
                       result);
  };
  set(1, {.report = {.body = fmt::format(R"({{"childReports":[{},{}]}})", child("os=linux", jenkins_suites("PASSED")),
                                         child("os=mac", jenkins_suites("FAILED")))}});
  Watcher watcher(settings());
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "os=linux:App.t=passed os=mac:App.t=failed");
}

TEST_CASE_FIXTURE(JenkinsJob, "the commit and branch are those of the source's repository, not of a shared library") {
  const auto checkouts = [](std::string_view branch) {
    return fmt::format(
        R"({{"lastBuiltRevision":{{"SHA1":"111","branch":[{{"name":"main"}}]}},"remoteUrls":["git@git.example:acme/lib.git"]}},
        {{"lastBuiltRevision":{{"SHA1":"222","branch":[{{"name":"refs/remotes/origin/{}"}}]}},"remoteUrls":["git@git.example:acme/app.git"]}})",
        branch);
  };
  set(1, {.actions = checkouts("main")});
  set(2, {.actions = checkouts("fix/main")});
  Watcher told(settings("repository = 'https://git.example/acme/app'\nbranch = 'main'"));
  REQUIRE(told.poll() == "1");
  CHECK(told.runs[0].commit == "222");
  Watcher untold(settings());
  REQUIRE(untold.poll() == "1h 2h");
  CHECK(untold.runs[0].commit == "");
}

TEST_CASE_FIXTURE(JenkinsJob, "without `repository`, libraries are known by their versions or by a multibranch head") {
  const std::string library =
      R"({"libraries":[{"name":"ci","version":"stable"}]},)" + jenkins_checkout("111", "stable");
  set(1, {.actions = library + "," + jenkins_checkout("222", "refs/remotes/origin/main")});
  set(2, {.actions = library + "," + jenkins_checkout("333", "refs/remotes/origin/next")});
  set(3, {.result = "FAILURE", .report = {.status = 404}, .actions = library});
  set(4, {.actions = R"({"revision":{"hash":"444"}},)" + jenkins_checkout("111", "main") + "," +
                     jenkins_checkout("444", "main")});
  Watcher watcher(settings("branch = 'main'"));
  REQUIRE(watcher.poll() == "1h 3h! 4h");
  CHECK(watcher.runs[0].commit == "222");
  CHECK(watcher.runs[1].commit == "");
  CHECK(watcher.runs[2].commit == "444");
}

TEST_CASE_FIXTURE(JenkinsJob, "a build that has so far checked out only a library is taken when it ends") {
  set(1, {.result = "", .actions = jenkins_checkout("111", "stable")});
  Watcher watcher(settings("branch = 'main'"));
  CHECK(watcher.poll() == "");
  set(1, {.actions = jenkins_checkout("111", "stable") + "," + jenkins_checkout("222", "origin/main")});
  CHECK(watcher.poll() == "1");
}

TEST_CASE_FIXTURE(JenkinsJob, "a branch is known by each of the names that the Git plugin gives it") {
  int number = 0;
  for (const char* name : {"main", "origin/main", "origin1/main", "refs/remotes/upstream/main", "refs/heads/main",
                           "detached", "origin/fix/main"}) {
    set(++number, {.actions = jenkins_checkout("222", name)});
  }
  CHECK(Watcher(settings("branch = 'main'")).poll() == "1h 2h 3h 4h 5h 6h");
}

TEST_CASE_FIXTURE(JenkinsJob, "a refusal says which credential is needed") {
  Watcher watcher(fmt::format("type = 'jenkins'\nurl = '{}'", server.url("/job/app")));
  watcher.poll();
  CHECK_CONTAINS(watcher.error, "/job/app/api/json: HTTP 403; check `url`, and give the `user` and API `token`");
}

TEST_CASE_FIXTURE(JenkinsJob, "the program tells of a Jenkins backlog once, and then of the fix") {
  set(1, 6, {});
  set(7, 8, {.result = "UNSTABLE", .report = {.body = jenkins_suites("FAILED")}});
  const Watcher watcher(settings());
  const std::string summary = watcher.told_by_program();
  CHECK_CONTAINS(summary, "App.t is failing");
  CHECK_CONTAINS(summary, server.url("/job/app/7/"));
  CHECK(watcher.told_by_program() == "");
  set(9, 10, {});
  CHECK_CONTAINS(watcher.told_by_program(), "App.t");
}

}  // namespace
}  // namespace regressbot::testing
