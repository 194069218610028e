// `gate` and `--server`, as a CI job uses them.
#include <csignal>

#include <fmt/core.h>

#include "core/http.h"
#include "core/json.h"
#include "tests/scenarios/world.h"
#include "tests/support/review_stand_in.h"

namespace regressbot::testing {
namespace {

using Variables = std::map<std::string, std::string>;

// A daemon whose main has six good runs, and a job's folder with no config.
struct ServedWorld {
  ServedWorld() {
    server.configure(
        fmt::format("{}branch = 'main'\n[web]\nlisten = '127.0.0.1:{}'\ntoken = 'admin-secret'\n"
                    "[[web.tokens]]\nname = 'ci'\ntoken = 'upload-secret'\nmay = ['upload']\n{}",
                    push_source, port, forge.github_config()));
    server.ingest({}, 6);
    start();
    std::filesystem::remove(job.folder / "regressbot.toml");
    job.environment = {{"REGRESSBOT_SERVER", url}, {"REGRESSBOT_TOKEN", "admin-secret"}};
    job.folder.write("green.xml", SampleRun().junit());
    job.folder.write("red.xml", SampleRun{.failed = {3}}.junit());
  }

  void start() {
    daemon.emplace(server.launch({"run"}));
    await_output(*daemon, "is running");
  }

  Ended gate(const std::string& report, const Words& more = {}, const Variables& variables = {}) const {
    Launch launch = job.launch({"gate", report, "--source", "ci"});
    launch.arguments.insert(launch.arguments.end(), more.begin(), more.end());
    for (const auto& [name, value] : variables) {
      launch.environment[name] = value;
    }
    return run_process(launch);
  }

  ReviewStandIn forge;
  World server;
  World job;
  int port = free_port();
  std::string url = fmt::format("http://127.0.0.1:{}", port);
  std::optional<Process> daemon;
};

const std::string head_commit(40, 'a');

}  // namespace

TEST_CASE_FIXTURE(ServedWorld, "the everyday commands print the same through a server as beside the database") {
  CHECK_CONTAINS(job.succeed({"ingest", "red.xml", "--source", "ci"}), "Run 7 of ci: 20 tests, 1 failed");
  job.succeed({"mute", "1", "--for", "1d", "--reason", "on it & more"});
  job.succeed({"quarantine", "add", "test3", "--source", "ci", "--reason", "größe"});
  for (const Words& arguments :
       {Words{"alerts"}, Words{"alerts", "--all", "--json"}, Words{"explain", "test3"}, Words{"quarantine", "list"},
        Words{"quarantine", "list", "--json"}, Words{"accept", "9"}, Words{"alerts", "--source", "nightly"},
        Words{"quarantine", "add", "x"}}) {
    CAPTURE(arguments);
    const Ended remote = job.call(arguments);
    const Ended local = server.call(arguments);
    CHECK(remote.out == local.out);
    CHECK(remote.err == local.err);
    CHECK(remote.status == local.status);
  }
  CHECK_CONTAINS(job.succeed({"--server", url, "alerts"}), "by web.token: on it & more");
  CHECK_CONTAINS(job.succeed({"unmute", "1"}), "Unmuted");
  CHECK_CONTAINS(job.succeed({"accept", "1"}), "accepted by web.token");
  CHECK_CONTAINS(job.call({"--server", url, "backup", "x"}).err, "takes no --server");
}

TEST_CASE_FIXTURE(ServedWorld, "past runs and an empty report go through a server too") {
  job.folder.write("past.csv", "run,time,target,test,status\nold,2020-01-01T00:00:00Z,app,test0,passed\n");
  CHECK_CONTAINS(job.succeed({"ingest", "past.csv", "--source", "ci"}), "ci took in 1 run");
  job.folder.write("empty.xml", "<testsuites/>");
  const Ended empty = job.call({"ingest", "empty.xml", "--source", "ci"});
  CHECK(empty.status == 2);
  CHECK_CONTAINS(empty.err, "stored as a run that broke");
}

TEST_CASE_FIXTURE(ServedWorld, "an upload token can run no command but ingest and gate") {
  job.environment["REGRESSBOT_TOKEN"] = "upload-secret";
  job.succeed({"ingest", "red.xml", "--source", "ci"});
  for (const Words& arguments : {Words{"alerts"}, Words{"explain", "test3"}, Words{"accept", "1"}, Words{"unmute", "1"},
                                 Words{"mute", "1", "--for", "1d", "--reason", "x"}, Words{"quarantine", "list"},
                                 Words{"quarantine", "add", "*", "--source", "ci", "--reason", "x"}}) {
    const Ended refused = job.call(arguments);
    CHECK(refused.status == 2);
    CHECK_CONTAINS(refused.err, "The token 'ci' may not");
  }
  CHECK_CONTAINS(gate("green.xml", {}, {{"REGRESSBOT_TOKEN", "a-wrong-secret"}}).err, "does not know the token");
}

TEST_CASE_FIXTURE(ServedWorld, "gate runs the command, and trusts only a report that it wrote") {
  const auto wrapping = [&](const std::string& script, const std::string& input = "out.xml") {
    return gate(input, {"--pr", "5", "--json", "--", "sh", "-c", script});
  };
  const Ended green = wrapping("echo \"token: $REGRESSBOT_TOKEN.\"; cp -p green.xml out.xml");
  CHECK(green.status == 0);
  CHECK(parse_json_or_null(green.out).at("passed") == true);
  CHECK_CONTAINS(green.err, "token: .");
  CHECK(wrapping("cp -p green.xml out.xml").status == 0);
  CHECK(wrapping("mkdir -p out && cp green.xml out/a.xml", "out/*.xml").status == 0);
  for (const auto& [script, reason] :
       std::map<std::string, std::string>{{"true", "the command wrote no new report"},
                                          {"cp green.xml out.xml; exit 7", "exited with 7"},
                                          {"cp green.xml out.xml; kill -9 $$", "signal 9"},
                                          {"head -c 90 green.xml >out.xml", "out.xml"}}) {
    const Ended blocked = wrapping(script);
    CHECK(blocked.status == 1);
    CHECK_CONTAINS(blocked.out, reason);
  }
  CHECK_CONTAINS(gate("out.xml", {"--pr", "5", "--", "no-such-runner"}).out, "no-such-runner cannot be started");
}

TEST_CASE_FIXTURE(ServedWorld, "a job that is cancelled stops its command, and gives no verdict") {
  Process gate(job.launch({"gate", "out.xml", "--source", "ci", "--", "sh", "-c",
                           "trap 'echo stopped; exit' TERM; echo started; while :; do sleep 0.1; done"}));
  await_output(gate, "started");
  gate.signal(SIGTERM);
  const Ended ended = gate.wait();
  CHECK(ended.status == 128 + SIGTERM);
  CHECK(ended.out == "started\nstopped\n");
  CHECK(server.stored_runs().size() == 6);
}

TEST_CASE_FIXTURE(ServedWorld, "gate waits through a restart, and without a server blocks only failures") {
  daemon.reset();
  const Ended green = gate("green.xml", {"--retry-for", "0"});
  CHECK(green.status == 0);
  CHECK_CONTAINS(green.err, "warning: the server cannot be reached");
  CHECK(gate("red.xml", {"--retry-for", "0"}).status == 1);
  CHECK(job.call({"alerts", "--retry-for", "0"}).status == 3);

  Process waiting(job.launch({"gate", "green.xml", "--source", "ci", "--retry-for", "2m"}));
  await_output(waiting, "trying again");
  start();
  CHECK_CONTAINS(waiting.wait().out, "It is run 7 of ci.");
}

TEST_CASE_FIXTURE(ServedWorld, "a proxy's page is no verdict, and a lost reply stores no second run") {
  bool loses_reply = false;
  LoopbackServer proxy([&](const Received& request) {
    if (!request.path.starts_with("/api")) {
      return Answer{.body = "{}"};
    }
    const HttpReply reply = CurlHttp().send({.method = "POST",
                                             .url = url + request.path + "?" + request.query,
                                             .headers = {{"Authorization", request.header("Authorization")},
                                                         {"Content-Type", request.header("Content-Type")}},
                                             .body = request.body});
    loses_reply = !loses_reply;
    return loses_reply ? Answer{502} : Answer{reply.status, reply.body};
  });
  CHECK(gate("red.xml", {"--server", proxy.url("/sign-in")}).status == 1);
  CHECK(gate("green.xml", {"--server", proxy.url()}).status == 0);
  CHECK(server.stored_runs().size() == 7);
}

TEST_CASE_FIXTURE(ServedWorld, "each CI system's variables name the pull request, even of a fork's main") {
  const std::string event =
      job.folder.write("event.json", fmt::format(R"({{"pull_request":{{"head":{{"sha":"{}"}}}}}})", head_commit));
  const std::vector<Variables> systems{{{"GITHUB_ACTIONS", "true"},
                                        {"GITHUB_RUN_ID", "900"},
                                        {"GITHUB_SHA", std::string(40, 'b')},
                                        {"GITHUB_HEAD_REF", "main"},
                                        {"GITHUB_REF", "refs/pull/1/merge"},
                                        {"GITHUB_EVENT_PATH", event},
                                        {"GITHUB_STEP_SUMMARY", "summary.md"}},
                                       {{"GITLAB_CI", "true"},
                                        {"CI_PIPELINE_ID", "900"},
                                        {"CI_COMMIT_SHA", head_commit},
                                        {"CI_MERGE_REQUEST_IID", "2"},
                                        {"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "main"}},
                                       {{"JENKINS_URL", "https://ci.example"},
                                        {"BUILD_NUMBER", "900"},
                                        {"GIT_COMMIT", head_commit},
                                        {"CHANGE_ID", "3"},
                                        {"CHANGE_BRANCH", "main"}},
                                       {{"BUILDKITE_BUILD_ID", "f00"},
                                        {"BUILDKITE_BUILD_NUMBER", "900"},
                                        {"BUILDKITE_COMMIT", head_commit},
                                        {"BUILDKITE_PULL_REQUEST", "4"},
                                        {"BUILDKITE_BRANCH", "main"}},
                                       {{"CIRCLECI", "true"},
                                        {"CIRCLE_WORKFLOW_ID", "900"},
                                        {"CIRCLE_SHA1", head_commit},
                                        {"CIRCLE_BRANCH", "main"},
                                        {"CIRCLE_PULL_REQUEST", "https://github.com/acme/app/pull/5"}}};
  for (const Variables& variables : systems) {
    const Json verdict = parse_json_or_null(gate("red.xml", {"--json"}, variables).out);
    CHECK(verdict.at("run") == "900");
    CHECK(verdict.at("outcome") == "branch");
  }
  REQUIRE(eventually([&] { return forge.statuses().size() == systems.size(); }));
  for (int pull = 1; pull <= std::ssize(systems); ++pull) {
    CHECK(forge.comments().at(pull - 1).pull == pull);
    CHECK(forge.statuses().at(pull - 1) == "aaaaaaa regressbot/ci failure");
  }
  CHECK_CONTAINS(contents_of(job.folder / "summary.md"), "Blocked: 1 blocking");
  CHECK(server.stored_runs().size() == 6);
}

TEST_CASE_FIXTURE(ServedWorld,
                  "on main the variables give the shard and the attempt, and ingest reads them on request") {
  Variables buildkite{{"BUILDKITE_BUILD_ID", "f00"},
                      {"BUILDKITE_BUILD_NUMBER", "900"},
                      {"BUILDKITE_BRANCH", "main"},
                      {"BUILDKITE_COMMIT", head_commit},
                      {"BUILDKITE_PULL_REQUEST", "false"}};
  CHECK(gate("red.xml", {}, buildkite).status == 1);
  buildkite["BUILDKITE_RETRY_COUNT"] = "1";
  CHECK(gate("green.xml", {}, buildkite).status == 0);
  CHECK_CONTAINS(job.succeed({"quarantine", "list"}), "it both failed and passed on one commit, in run 900");
  buildkite["BUILDKITE_TAG"] = "main";
  CHECK_CONTAINS(gate("green.xml", {}, buildkite).out, "kept apart");

  job.environment.merge(
      Variables{{"GITLAB_CI", "true"}, {"CI_PIPELINE_ID", "901"}, {"CI_NODE_INDEX", "1"}, {"CI_NODE_TOTAL", "2"}});
  CHECK_CONTAINS(job.succeed({"ingest", "green.xml", "--source", "ci"}), "Run 8 of ci");
  CHECK_CONTAINS(job.succeed({"ingest", "green.xml", "--source", "ci", "--ci"}), "Run 901 of ci has 1 part");
}

TEST_CASE_FIXTURE(ServedWorld, "the base of a pull request on GitHub is what its merge commit was made with") {
  const auto git = [&](const std::string& script) {
    const std::string identity = "git() { command git -c user.name=a -c user.email=a@example.com \"$@\"; }; ";
    return std::string(
        trim(run_process({.arguments = {"sh", "-c", identity + script}, .folder = job.folder.path()}).out));
  };
  const std::string base = git("git init -q . && git commit -q --allow-empty -m base && git rev-parse HEAD");
  const std::string head = git("git commit-tree -m head -p HEAD 'HEAD^{tree}'");
  const std::string merge = git(fmt::format("git commit-tree -m merge -p HEAD -p {} 'HEAD^{{tree}}'", head));
  server.succeed(server.prepare_ingest({.failed = {3}}, {"--commit", base}));
  server.ingest({}, 2);
  const std::string event = job.folder.write(
      "event.json", fmt::format(R"({{"pull_request":{{"number":5,"head":{{"sha":"{}"}},"base":{{"sha":"{}"}}}}}})",
                                head, head_commit));
  const Ended ended =
      gate("red.xml", {}, {{"GITHUB_ACTIONS", "true"}, {"GITHUB_SHA", merge}, {"GITHUB_EVENT_PATH", event}});
  CHECK_CONTAINS(ended.out, "It fails in the same way on ci (run 7");
}

TEST_CASE_FIXTURE(ServedWorld, "the action's script passes its inputs on as they are, and a fork needs no token") {
  const Launch program = job.launch({});
  Launch step{.arguments = {project_file("packaging/github-action")},
              .folder = job.folder.path(),
              .environment = job.environment};
  step.environment.merge(Variables{{"GATE_PROGRAM_URL", "file://" + program.arguments.front()},
                                   {"GATE_SOURCE", "ci"},
                                   {"GATE_REPORTS", "my out.xml\n"},
                                   {"GATE_RUN", "cp green.xml 'my out.xml'\necho done"},
                                   {"RUNNER_TEMP", job.folder.path()}});
  CHECK_CONTAINS(run_process(step).out, "done\nPassed: nothing got worse, in 20 tests. It is run 7 of ci.");
  step.environment.merge(Variables{{"GITHUB_ACTIONS", "true"}, {"GITHUB_REF", "refs/pull/1/merge"}});
  step.environment["REGRESSBOT_TOKEN"] = "";
  const Ended fork = run_process(step);
  CHECK(fork.status == 0);
  CHECK_CONTAINS(fork.err, "REGRESSBOT_TOKEN is not set");
  step.environment["GATE_PROGRAM_SHA256"] = std::string(64, '0');
  CHECK(run_process(step).status != 0);
}

}  // namespace regressbot::testing
