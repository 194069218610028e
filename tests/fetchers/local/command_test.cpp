#include <csignal>
#include <thread>

#include "tests/fetchers/watcher.h"
#include "tests/support/process.h"

namespace regressbot::testing {
namespace {

std::string shell_source(const std::string& script, const std::string& more = "") {
  return fmt::format("type = 'command'\ncommand = ['sh', '-c', {}]\n{}", config::toml_string(script), more);
}

// An orphan stays a zombie where nothing reaps it, as in a container.
bool has_ended(const std::string& process_id) {
  const Ended state = run_process({.arguments = {"cat", fmt::format("/proc/{}/stat", trim(process_id))}});
  return state.status != 0 || contains(state.out, ") Z ");
}

TEST_CASE("a command's output is a run when it differs from the last, whatever the exit status") {
  Watcher watcher(shell_source("cat \"$REPORT\"; exit 1", "env = {REPORT = 'a report.xml'}"));
  watcher.folder.write("a report.xml", junit_of("PF"));
  REQUIRE(watcher.poll() == "#");
  CHECK(watcher.last_results() == "t1=passed t2=failed");
  CHECK(watcher.poll() == "");
  CHECK(watcher.error == "");
}

TEST_CASE("a report without tests is a run that broke, once a command or a folder has given some") {
  for (const std::string& source : {shell_source("cat out/a.xml"), std::string("type = 'directory'\npath = 'out'")}) {
    Watcher watcher(source);
    watcher.folder.write("out/a.xml", junit_of("PP"));
    watcher.poll();
    watcher.folder.write("out/a.xml", junit_of(""));
    CHECK(watcher.poll().ends_with("!"));
    CHECK(watcher.poll() == "");
  }
}

TEST_CASE("arguments reach the program as they are, and always_new makes a run of every output") {
  Watcher watcher(R"(type = 'command'
command = ['printf', '1..1\nok 1 - %s\n', '$(id) *']
always_new = true)");
  CHECK(watcher.poll() == "#");
  REQUIRE(watcher.poll() == "#");
  CHECK(watcher.last_results() == "$(id) *=passed");
}

TEST_CASE("a command may write its report to a file, and an old one is not taken when it fails") {
  Watcher watcher(shell_source("echo building; cp next.xml out.xml", "report = 'out.xml'"));
  watcher.folder.write("out.xml", junit_of("P"));
  CHECK(watcher.poll() == "");
  CHECK_CONTAINS(watcher.error, "sh exited with 1: cp: ");
  watcher.folder.write("next.xml", junit_of("F"));
  CHECK(watcher.poll() == "#");
}

TEST_CASE("build events from a command are read with the test.xml files that they name") {
  Watcher watcher("type = 'command'\ncommand = ['cat', 'events.json']");
  const std::string xml = watcher.folder.write("testlogs/net/dns_test/test.xml", junit_of("PF"));
  watcher.folder.write("events.json", replace_all(R"({"id":{"started":{}},"started":{"uuid":"u1","command":"test"}}
{"id":{"testResult":{"label":"//net:dns_test","run":1,"shard":1,"attempt":1}},"testResult":{"status":"FAILED","testActionOutput":[{"name":"test.xml","uri":"file://XML"}]}}
{"id":{"buildFinished":{}},"finished":{"exitCode":{"name":"TESTS_FAILED","code":3}},"lastMessage":true}
)",
                                                  "XML", xml));
  REQUIRE(watcher.poll() == "#");
  CHECK(watcher.last_results() == "t1=passed t2=failed");
}

TEST_CASE("a command that gives no report says why") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"type = 'command'\ncommand = ['./absent']", "cannot run ./absent"},
      {shell_source("echo starting >&2; echo no such job >&2; exit 7"), "sh exited with 7: no such job"},
      {shell_source("echo hello"), "the output of sh"},
      {shell_source("printf '1..1\\nok 1\\n'; kill -9 $$"), "was ended by signal 9"},
      {shell_source("yes"), "limits.report_size"},
      {shell_source("sleep 600", "timeout = '100ms'"), "did not end within 100 ms"},
  };
  for (const auto& [settings, cause] : cases) {
    Watcher watcher(settings);
    watcher.limits.report_size = 100'000;
    CHECK(watcher.poll() == "");
    CHECK_CONTAINS(watcher.error, cause);
  }
}

TEST_CASE("what a command leaves running ends with it") {
  Watcher watcher(shell_source("sleep 600 & echo $! > child; printf '1..1\\nok 1 - t\\n'"));
  CHECK(watcher.poll() == "#");
  CHECK(eventually([&] { return has_ended(contents_of(watcher.folder / "child")); }));
}

TEST_CASE("a command is ended when the poll is stopped") {
  Watcher watcher(shell_source("echo $$ > id.tmp; mv id.tmp id; exec sleep 600"));
  {
    const std::jthread poll([&](const std::stop_token& stop) { watcher.poll_with(*watcher.fetcher(), stop); });
    REQUIRE(eventually([&] { return std::filesystem::exists(watcher.folder / "id"); }));
  }
  CHECK(has_ended(contents_of(watcher.folder / "id")));
}

TEST_CASE("the program tells of a test that breaks in a command's output") {
  const Watcher watcher("type = 'command'\ncommand = ['cat', 'report.xml']");
  watcher.folder.write("report.xml", junit_of("PP"));
  CHECK(watcher.told_by_program() == "");
  watcher.folder.write("report.xml", junit_of("PF"));
  CHECK_CONTAINS(watcher.told_by_program(), "t2 is failing");
}

bool lacks_chromium() { return run_process({.arguments = {"sh", "-c", "command -v chromium"}}).status != 0; }

TEST_CASE("the Chromium recipe reads a table that a script draws" * doctest::skip(lacks_chromium())) {
  const LoopbackServer server([](const Received& request) {
    if (request.path == "/rows") {
      return Answer{.body = R"([["Passed", "Dns.Resolves", "1.400s"], ["Failed", "Dns.Retries", "0.200s"]])"};
    }
    return Answer{.body = R"(<!doctype html><body>Loading<script>
setTimeout(async () => {
  const table = document.createElement("table");
  for (const cells of [["Status", "Test", "Run time"], ...await (await fetch("/rows")).json()]) {
    const row = table.insertRow();
    cells.forEach(text => row.insertCell().textContent = text);
  }
  document.body.replaceChildren(table);
}, 3000);
</script>)",
                  .headers = {{"Content-Type", "text/html"}}};
  });
  // The recipe is taken from the manual, so that the manual cannot go wrong.
  const std::string manual = contents_of(project_file("docs/sources.md"));
  const size_t start = manual.find("type = \"command\"\ncommand = [\n  \"chromium\"");
  REQUIRE(start != std::string::npos);
  std::string recipe = manual.substr(start, manual.find("```", start) - start);
  recipe = replace_all(recipe, "https://results.example/latest", server.url("/"));
  recipe = replace_all(recipe, "\"--headless\",",
                       fmt::format(R"("--headless", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",{})",
                                   geteuid() == 0 ? R"( "--no-sandbox",)" : ""));
  REQUIRE(contains(recipe, server.url("/")));
  Watcher watcher(recipe);
  REQUIRE_MESSAGE(watcher.poll() == "#", watcher.error);
  CHECK(watcher.last_results() == "Dns.Resolves=passed Dns.Retries=failed");
}

}  // namespace
}  // namespace regressbot::testing
