#include <algorithm>
#include <csignal>

#include <fmt/core.h>

#include "core/http.h"
#include "core/json.h"
#include "core/pattern.h"
#include "store/database.h"
#include "tests/scenarios/world.h"
#include "tests/support/loopback_server.h"

namespace regressbot::testing {
namespace {

Words files_of_database(const World& world) {
  Words names;
  for (const auto& entry : std::filesystem::directory_iterator(world.folder.path())) {
    if (std::string name = entry.path().filename(); name.starts_with("regressbot.db")) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

HttpReply fetch(const std::string& url) { return CurlHttp().send({.url = url}); }

std::string captured(const std::string& pattern, const std::string& text) {
  const std::optional<std::string> found = Pattern(pattern).capture(text);
  REQUIRE_MESSAGE(found, "no ", pattern, " in: ", text);
  return *found;
}

std::string page_source(const std::string& name, const std::string& url) {
  return fmt::format("[[source]]\nname = '{}'\ntype = 'page'\nurls = ['{}']\nevery = '100ms'\n", name, url);
}

}  // namespace

TEST_CASE("the daemon tells of a run that ingest stores beside it, and stops cleanly") {
  World world;
  Process daemon(world.launch({"run"}));
  await_output(daemon, "is running");
  world.ingest({}, 3);
  world.ingest({.failed = {3}});
  await_output(daemon, "connection refused");
  daemon.signal(SIGTERM);
  CHECK(daemon.wait().status == 0);
  CHECK(files_of_database(world) == Words{"regressbot.db"});
  CHECK(world.succeed({"run", "--once"}).empty());
}

TEST_CASE("a second daemon is refused until the first is gone, however it went") {
  const World world;
  Process daemon(world.launch({"run"}));
  await_output(daemon, "is running");
  daemon.signal(SIGHUP);  // closes and opens its connections, which must not drop the lock
  await_output(daemon, "reloaded");
  for (const Words& arguments : {Words{"run"}, Words{"run", "--once"}}) {
    const Ended second = world.call(arguments);
    CHECK(second.status == 2);
    CHECK_CONTAINS(second.err, "already running");
  }
  world.succeed({"run", "--dry-run"});
  daemon.signal(SIGKILL);
  daemon.wait();
  world.succeed({"run", "--once"});
  CHECK(files_of_database(world) == Words{"regressbot.db"});
}

TEST_CASE("the daemon takes up a changed config, and keeps the old one when the new is bad") {
  const LoopbackServer taken([](const Received&) { return Answer{}; });
  World world;
  world.ingest({}, 3);
  Process daemon(world.launch({"run"}));
  await_output(daemon, "is running");
  const std::vector<std::pair<std::string, std::string>> bad_configs{
      {push_source + "[rules.failure]\nenabeld = false\n", "regressbot.toml:5"},
      {"", "nothing to watch"},
      {"database = 'other.db'\n" + push_source, "takes a restart"},
      {push_source + "[[notifier]]\ntype = 'slack'\nwebhook = '${UNSET_WEBHOOK}'\n", "UNSET_WEBHOOK"},
      {push_source + fmt::format("[web]\nlisten = '127.0.0.1:{}'\n", taken.port()), std::to_string(taken.port())},
  };
  for (const auto& [config, complaint] : bad_configs) {
    world.configure(config);
    await_output(daemon, complaint);
  }
  await_output(daemon, "the old config stays", bad_configs.size());
  world.configure(push_source);
  world.ingest({.failed = {3}});
  await_output(daemon, "connection refused");

  world.configure(push_source + "[rules.failure]\nenabled = false\n");
  CHECK(eventually([&] { return world.open_findings().empty(); }));
}

TEST_CASE("the daemon judges a run whose last part never comes, and notices silence") {
  World world(push_source + "parts = 2\nsettle = '1s'\n");
  world.ingest({}, 3);
  Process daemon(world.launch({"run"}));
  world.succeed(world.prepare_ingest({.failed = {3}}, {"--part", "first"}));
  await_output(daemon, "connection refused");

  world.configure(push_source + "[rules.stale]\nafter = '1s'\n");
  CHECK(eventually([&] { return contains(join(world.open_findings(), " "), "stale"); }));
}

TEST_CASE("a stop does not wait for a hanging server or a held lock") {
  const LoopbackServer hanging([](const Received&) { return Answer{.fault = Fault::hang}; });
  World world(push_source + page_source("slow", hanging.url("/page")) +
              fmt::format("[[notifier]]\ntype = 'webhook'\nurl = '{}'\n", hanging.url("/hook")));
  world.ingest({}, 3);
  world.ingest({.failed = {3}});
  Process daemon(world.launch({"run"}));
  REQUIRE(eventually([&] { return hanging.requests().size() >= 2; }));
  store::Database database(world.database());
  const store::Transaction lock(database, store::Lock::everything());
  daemon.signal(SIGTERM);
  // It takes under five seconds. The limit allows for a loaded machine, and is below every time-out of the program.
  CHECK(daemon.wait(std::chrono::seconds(15)).status == 0);
}

TEST_CASE("servers that misbehave give no run and hold up no other source") {
  int polls = 0;
  const std::map<std::string, Fault> faults{{"/hang", Fault::hang},
                                            {"/drip", Fault::drip},
                                            {"/reset", Fault::reset},
                                            {"/cut", Fault::cut_off},
                                            {"/endless", Fault::endless}};
  const LoopbackServer server([&](const Received& request) -> Answer {
    if (request.path == "/loop") {
      return {.status = 302, .headers = {{"Location", "/loop"}}};
    }
    if (faults.contains(request.path)) {
      return {.body = SampleRun().junit(), .fault = faults.at(request.path)};
    }
    ++polls;
    return {.body = SampleRun{.failed = polls > 3 ? std::set{3} : std::set<int>(),
                              .seconds = {{0, 1 + 0.001 * std::min(polls, 4)}}}
                        .junit()};
  });
  const Words names{"hang", "drip", "reset", "cut", "endless", "loop"};
  std::string config = "[limits]\nreport_size = '1MiB'\n";
  for (const std::string& name : names) {
    config += page_source(name, server.url("/" + name)) + "timeout = '1s'\n";
  }
  const World world(config + page_source("ci", server.url("/well")));
  Process daemon(world.launch({"run"}));
  await_output(daemon, "connection refused");
  daemon.signal(SIGINT);
  CHECK(daemon.wait().status == 0);

  const Ended once = world.call({"run", "--once"});
  CHECK(once.status == 3);
  for (const std::string& name : names) {
    CHECK_CONTAINS(once.err, " " + name + ": ");
    CHECK(world.stored_runs(name).empty());
  }
  CHECK(world.stored_runs().size() == 4);
}

TEST_CASE("a dry run prints the messages and changes nothing") {
  SampleRun current;
  const LoopbackServer server([&](const Received&) { return Answer{.body = current.junit()}; });
  const World world(page_source("ci", server.url("/report")) +
                    fmt::format("[[notifier]]\ntype = 'webhook'\nurl = '{}'\n", server.url("/hook")));
  world.succeed({"run", "--dry-run"});
  CHECK(files_of_database(world).empty());
  world.succeed({"run", "--once"});
  const std::string before = contents_of(world.database());
  {
    const auto paused = server.pause();
    current.failed = {3};
  }
  CHECK_CONTAINS(world.succeed({"run", "--once", "--dry-run"}), "test3");
  CHECK((contents_of(world.database()) == before));
  CHECK(std::ranges::count(server.requests(), "POST", &Received::method) == 0);
  world.succeed({"run", "--once"});
  CHECK(std::ranges::count(server.requests(), "POST", &Received::method) == 1);
}

TEST_CASE("run --once applies retention") {
  World world(push_source + "[retention]\nage = '30d'\n");
  for (const std::string day : {"01", "02", "03"}) {
    world.succeed(world.prepare_ingest({}, {"--time", "2020-01-" + day}));
  }
  world.ingest({}, 2);
  world.succeed({"run", "--once"});
  CHECK(world.stored_runs() == Words{"4", "5"});
}

TEST_CASE("a healthy daemon answers /healthz, beats its heartbeat and can log JSON") {
  const LoopbackServer watcher([](const Received&) { return Answer{.status = 500}; });
  const World world(push_source + "[web]\nlisten = '127.0.0.1:0'\n[log]\nformat = 'json'\n" +
                    fmt::format("[heartbeat]\nurl = '{}'\nevery = '100ms'\n", watcher.url("/ping/s3cret-4711")));
  Process daemon(world.launch({"run"}));
  await_output(daemon, "the heartbeat was not taken: HTTP 500", 2);
  CHECK(fetch(captured(R"(dashboard is at ([^"]+))", daemon.err()) + "/healthz").status == 200);
  daemon.signal(SIGTERM);
  const std::string log = daemon.wait().err;
  CHECK_FALSE(contains(log, "s3cret"));
  for (const std::string_view line : split(trim(log), '\n')) {
    const Json entry = parse_json_or_null(line);
    CHECK_MESSAGE(parse_time(json_text(entry, "time")), line);
    CHECK_FALSE(json_text(entry, "message").empty());
  }

  const size_t beats = watcher.requests().size();
  world.succeed({"run", "--once"});
  CHECK(watcher.requests().size() > beats);
}

TEST_CASE("a backup that is taken while the daemon runs can be restored") {
  World world;
  CHECK(world.call({"backup", "copy.db"}).status == 2);
  Process daemon(world.launch({"run"}));
  world.ingest({}, 3);
  world.ingest({.failed = {3}});
  await_output(daemon, "connection refused");
  CHECK_CONTAINS(world.succeed({"backup", "copy.db", "--json"}), R"("backup":"copy.db")");
  const std::string history = world.succeed({"export", "--source", "ci"});
  world.ingest({.failed = {3, 4}});
  daemon.signal(SIGKILL);
  daemon.wait();

  for (const std::string& name : files_of_database(world)) {
    std::filesystem::remove(world.folder / name);
  }
  std::filesystem::copy(world.folder / "copy.db", world.database());
  CHECK((world.succeed({"export", "--source", "ci"}) == history));
  CHECK(world.open_findings() == Words{"failure test3"});
  world.ingest({}, 2);
  CHECK(world.open_findings().empty());
}

TEST_CASE("the demo tells its story, serves the dashboard and leaves nothing behind") {
  World world;
  const Scratch temporary;
  world.environment = {{"TMPDIR", temporary.path()}, {"http_proxy", "http://127.0.0.1:" + std::to_string(free_port())}};
  Process demo(world.launch({"demo", "--pace", "0"}));
  await_output(demo, "That is the story");
  const std::string config = captured(R"( -c (\S+))", demo.out());
  CHECK(findings_in(world.succeed({"-c", config, "alerts", "--all", "--json"})) ==
        Words{"failure CartTest.AppliesCoupon", "skipped LoginTest.testLocksAfterFiveTries",
              "slower IndexTest.testRebuild"});
  CHECK(findings_in(world.succeed({"-c", config, "alerts", "--json"})).size() == 2);
  CHECK_CONTAINS(demo.out(), "expected a total of 90.00");
  CHECK_CONTAINS(fetch(captured(R"(Dashboard: (\S+))", demo.out())).body, "IndexTest.testRebuild");
  demo.signal(SIGINT);
  const Ended ended = demo.wait();
  CHECK(ended.status == 0);
  CHECK(ended.err == "");
  CHECK(std::filesystem::is_empty(temporary.path()));
}

}  // namespace regressbot::testing
