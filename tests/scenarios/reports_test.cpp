#include "core/json.h"
#include "tests/scenarios/world.h"

namespace regressbot::testing {

TEST_CASE("an empty file is refused, and is an outage for a source that has had tests") {
  World world;
  world.ingest({}, 2);
  world.folder.write("1.xml", SampleRun().junit());
  world.folder.write("2.xml", "");
  CHECK(world.call({"ingest", "1.xml", "2.xml", "--source", "ci", "--run", "3"}).status == 2);
  CHECK_CONTAINS(world.succeed({"alerts"}), "2.xml: empty");
  world.succeed({"ingest", "1.xml", "--source", "ci", "--run", "3"});
  CHECK(world.open_findings().empty());
}

TEST_CASE("a file stays its folder's variant when it is the only input") {
  World world;
  world.folder.write("linux/j.xml", SampleRun().junit());
  world.folder.write("mac/j.xml", SampleRun().junit());
  world.succeed({"ingest", "linux/j.xml", "mac/j.xml", "--source", "ci"});
  world.folder.write("linux/j.xml", SampleRun{.failed = {3}}.junit());
  CHECK_CONTAINS(world.succeed({"ingest", "linux/j.xml", "--source", "ci"}), "is failing on linux");
}

TEST_CASE("parse lists the records as the input has them, with null for what is absent") {
  const World world;
  Launch launch = world.launch({"parse", "-", "--json"});
  launch.input = R"(<testsuite name="net"><testcase classname="Dns" name="retries" time="1.5"/>
      <testcase classname="Dns" name="retries"><failure message="no &quot;route&quot;"/></testcase></testsuite>)";
  const Ended ended = run_process(launch);
  CHECK(ended.status == 0);
  CHECK(parse_json_or_null(ended.out) == parse_json_or_null(R"({"format": "junit", "complete": true, "warnings": [],
    "targets": [{"name": "net", "variant": null, "status": "failed", "message": null, "cases": [
      {"name": "Dns.retries", "status": "passed", "seconds": 1.5, "shard": null, "cached": false, "message": null,
       "file": null, "line": null},
      {"name": "Dns.retries", "status": "failed", "seconds": null, "shard": null, "cached": false,
       "message": "no \"route\"", "file": null, "line": null}]}]})"));
}

TEST_CASE("parse lines its columns up, wide characters included") {
  const World world;
  world.folder.write("r.xml", R"(<testsuite name="app"><testcase name="日本" time="12"><skipped message="a"/></testcase>
      <testcase name="plain" time="0.25"><failure message="b"/></testcase></testsuite>)");
  CHECK_CONTAINS(world.succeed({"parse", "r.xml"}), "  skipped    12 s  日本   a\n  failed   250 ms  plain  b\n");
}

TEST_CASE("compare needs no config, and --fail-on decides its exit status") {
  const World world;
  std::filesystem::remove(world.folder / "regressbot.toml");
  world.folder.write("base.xml", SampleRun().junit());
  world.folder.write("broken.xml", SampleRun{.failed = {1}, .skipped = {2}, .seconds = {{3, 9}}}.junit());
  world.folder.write("slow.xml", SampleRun{.seconds = {{3, 9}}}.junit());
  world.folder.write("ruined.xml", replace_all(SampleRun().junit(), "'></", "'><error/></"));
  const Ended broken = world.call({"compare", "base.xml", "broken.xml", "--json"});
  CHECK(broken.status == 1);
  CHECK(findings_in(broken.out) == Words{"failure test1", "skipped test2", "slower test3"});
  CHECK_CONTAINS(world.succeed({"compare", "base.xml", "base.xml"}), "Nothing got worse");
  CHECK_CONTAINS(world.succeed({"compare", "base.xml", "slow.xml"}), "1 s → 9 s");
  const std::string markdown = world.succeed({"compare", "base.xml", "broken.xml", "--fail-on", "none", "--markdown"});
  CHECK_CONTAINS(markdown, "`test1`");
  CHECK_FALSE(contains(markdown, "since run"));
  CHECK(world.call({"compare", "base.xml", "slow.xml", "--fail-on", "skipped,slower"}).status == 1);
  CHECK(world.call({"compare", "base.xml", "ruined.xml"}).status == 1);

  world.configure("[rules.slower]\nmin_ratio = 10\n");
  CHECK(findings_in(world.succeed({"compare", "base.xml", "slow.xml", "--json"})).empty());
  CHECK_FALSE(std::filesystem::exists(world.database()));
}

TEST_CASE("ingest says what a run changed, and fails a job only if asked to") {
  World world;
  world.ingest({}, 3);
  const Words breaking = world.prepare_ingest({.failed = {3}}, {"--commit", "c0ffee", "--url", "https://ci.example/4"});
  const std::string told = world.succeed(breaking);
  CHECK_CONTAINS(told, "failure #1");
  CHECK_CONTAINS(told, "since run 4 (c0ffee)");
  CHECK_CONTAINS(told, "https://ci.example/4");
  CHECK_CONTAINS(world.succeed(breaking), "nothing changed");
  const Ended worse = world.call(world.prepare_ingest({.failed = {3, 4}}, {"--fail-on", "failure", "--json"}));
  CHECK(worse.status == 1);
  CHECK_CONTAINS(worse.out, "test4");

  world.folder.write("other.xml", SampleRun().junit());
  CHECK(world.call({"ingest", "other.xml", "--source", "ci", "--run", "4"}).status == 2);
}

TEST_CASE("a re-run that is ingested with --amend turns a failure into a retry") {
  World world;
  world.ingest({}, 3);
  world.ingest({.failed = {3}});
  world.folder.write("again.xml", SampleRun{.size = 4}.junit());
  world.succeed({"ingest", "again.xml", "--source", "ci", "--run", "4", "--amend"});
  CHECK_CONTAINS(world.succeed({"export", "--source", "ci"}), "flaky");
  CHECK(world.stored_runs().size() == 4);
}

TEST_CASE("variants of one run are ingested one by one, each with a history of its own") {
  const World world;
  for (const std::string run : {"1", "2", "3", "4"}) {
    for (const std::string variant : {"linux", "windows"}) {
      const bool breaks = run == "4" && variant == "windows";
      world.folder.write("r.xml", SampleRun{.failed = breaks ? std::set{3} : std::set<int>()}.junit());
      world.succeed({"ingest", "r.xml", "--source", "ci", "--run", run, "--variant", variant});
    }
  }
  CHECK(world.stored_runs() == Words{"1", "2", "3", "4"});
  CHECK(world.open_findings() == Words{"failure test3"});
  CHECK_CONTAINS(world.succeed({"alerts"}), "test3 [windows]");
}

TEST_CASE("a run of another branch gets a verdict, and is neither stored nor told") {
  World world(push_source + "branch = 'main'\n");
  world.ingest({}, 3);
  world.succeed(world.prepare_ingest({.failed = {1}}, {"--branch", "main"}));
  world.succeed({"run", "--once"});
  const auto try_branch = [&](const SampleRun& run, const std::string& flag) {
    return world.call(world.prepare_ingest(run, {"--branch", "fix", flag}));
  };
  const Ended harmful = try_branch({.failed = {1, 2}}, "--json");
  CHECK(harmful.status == 1);
  CHECK(findings_in(harmful.out) == Words{"failure test2"});
  const Ended harmless = try_branch({.failed = {1}}, "--markdown");
  CHECK(harmless.status == 0);
  CHECK_CONTAINS(harmless.out, "Set aside");
  CHECK(try_branch({.skipped = {2}}, "--fail-on=skipped").status == 1);
  CHECK(world.stored_runs().size() == 4);
  CHECK(world.succeed({"run", "--once"}).empty());
}

TEST_CASE("an export is ingested as a backlog and told in one summary") {
  World old;
  old.ingest({}, 4);
  old.ingest({.failed = {1}});
  old.ingest({.failed = {2}}, 2);
  const std::string csv = old.succeed({"export", "--source", "ci"});
  const World fresh;
  fresh.folder.write("history.csv", csv);
  CHECK_CONTAINS(fresh.succeed({"ingest", "history.csv", "--source", "ci"}), "7 runs");
  CHECK_CONTAINS(fresh.succeed({"ingest", "history.csv", "--source", "ci"}), "7 were there already");
  CHECK((fresh.succeed({"export", "--source", "ci"}) == csv));
  const std::string told = fresh.succeed({"run", "--once"});
  CHECK_CONTAINS(told, "test2");
  CHECK_FALSE(contains(told, "test1"));
}

TEST_CASE("a folder with a layout is ingested as many runs") {
  const World world;
  for (const std::string day : {"01", "02", "03", "04"}) {
    world.folder.write("saved/2020-01-" + day + "/linux.xml", SampleRun().junit());
    world.folder.write("saved/2020-01-" + day + "/mac.xml",
                       SampleRun{.failed = day == "04" ? std::set{3} : std::set<int>()}.junit());
  }
  world.succeed({"ingest", "saved", "--source", "ci", "--layout", "{date}/{variant}.xml"});
  CHECK(world.stored_runs() == Words{"2020-01-01", "2020-01-02", "2020-01-03", "2020-01-04"});
  CHECK_CONTAINS(world.succeed({"alerts"}), "test3 [mac]");
  CHECK(world.call({"ingest", "saved", "--source", "ci", "--layout", "{date}/{variant}.json"}).status == 2);
}

TEST_CASE("a mute holds an alert back until it is ended") {
  World world;
  world.ingest({}, 3);
  world.succeed({"mute", "test[3]*", "--for", "1h", "--reason", "matches nothing"});
  world.succeed({"mute", "test3*", "--for", "7d", "--reason", "the lab is moving"});
  world.ingest({.failed = {3}});
  CHECK(world.succeed({"run", "--once"}).empty());
  const std::string listed = world.succeed({"alerts"});
  CHECK_CONTAINS(listed, "  muted until ");
  CHECK_CONTAINS(listed, "test[3]*");
  CHECK(count_occurrences(listed, "the lab is moving") == 2);

  world.succeed({"unmute", "test3*"});
  CHECK_FALSE(contains(world.succeed({"alerts"}), "the lab is moving"));
  CHECK_CONTAINS(world.succeed({"run", "--once"}), "test3");

  world.configure(push_source + "[[override]]\ntest = 'test3'\nmute_until = 2200-01-01\n");
  CHECK_CONTAINS(world.succeed({"alerts"}), "mute_until in the config");
}

TEST_CASE("an accepted alert resolves and does not come back") {
  World world;
  world.ingest({}, 3);
  world.ingest({.skipped = {3}}, 2);
  CHECK_CONTAINS(world.succeed({"mute", "#1", "--for", "1d", "--reason", "asking", "--json"}), R"("alert":1)");
  CHECK_CONTAINS(world.succeed({"accept", "1", "--reason", "obsolete"}), "accepted");
  world.ingest({.skipped = {3}}, 2);
  CHECK(world.open_findings().empty());
  CHECK(findings_in(world.succeed({"alerts", "--all", "--json"})) == Words{"skipped test3"});
  CHECK(world.call({"accept", "1"}).status == 2);
}

}  // namespace regressbot::testing
