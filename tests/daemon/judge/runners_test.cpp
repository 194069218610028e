#include <fmt/core.h>

#include "fetchers/input.h"
#include "rules/compare.h"
#include "store/alerts.h"
#include "store/outbox.h"
#include "tests/daemon/judge/judge_fixture.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

using Findings = std::vector<std::string>;

// "pytest/ok" is that file or folder of tests/fixtures/runners.
Report recorded(const std::string& name) {
  const std::string path = project_file("tests/fixtures/runners/" + name);
  return fetchers::read_path(std::filesystem::is_directory(path) ? path : path + ".xml", {.name = name});
}

// A folder that has each of these recordings under the path given for it.
Report folder_of(const std::map<std::string, std::string>& files) {
  const Scratch folder;
  for (const auto& [path, name] : files) {
    folder.write(path, name.empty() ? "" : contents_of(project_file("tests/fixtures/runners/" + name + ".xml")));
  }
  return fetchers::read_path(folder.path(), {.name = "run"});
}

void take_times(JudgeFixture& fixture, int times, const Report& report, const std::string& variant = "") {
  for (int run = 0; run < times; ++run) {
    fixture.take({.variant = variant, .report = report});
  }
}

// Five good runs, four in that mode, and three good ones.
Findings episode(const std::string& runner, const std::string& mode, const std::string& settings = "") {
  JudgeFixture fixture("type = 'push'\n" + settings);
  take_times(fixture, 5, recorded(runner + "/ok"));
  take_times(fixture, 4, recorded(runner + "/" + mode));
  take_times(fixture, 3, recorded(runner + "/ok"));
  return fixture.findings();
}

// A database that release 1 wrote from the same recordings, six runs a source.
struct Upgraded {
  explicit Upgraded(const std::string& source)
      : config(
            config::parse_config(fmt::format("[[source]]\nname = '{}'\ntype = 'push'", source), folder / "bot.toml")),
        database(folder.write("bot.db", contents_of(project_file("tests/fixtures/databases/format-1-runners.db")))),
        judge(config, database, clock) {
    CHECK(judge.catch_up(config.sources[0]).empty());
  }

  // What the runs did to alerts: "opened adds is failing".
  Findings take(const Report& report, int times = 1) {
    Findings told;
    for (int run = 0; run < times; ++run) {
      clock.advance(std::chrono::hours(1));
      for (const AlertChange& change : judge.take(config.sources[0], {.report = report}).changes) {
        told.push_back(
            fmt::format("{} {}", to_string(change.change), store::Alerts(database).find(change.alert)->title));
      }
      CHECK_FALSE(judge.sweep(config.sources[0]));
    }
    return told;
  }

  Scratch folder;
  FakeClock clock;
  config::Config config;
  store::Database database;
  daemon::Judge judge;
};

}  // namespace

TEST_CASE("a failed set-up is one failure, which recovers when its tests run again") {
  const std::vector<std::array<std::string, 3>> set_ups{
      {"pytest", "import", "test_price"},
      {"jest", "import", "Test suite failed to run.price.test.js"},
      {"vitest", "import", "price.test.mjs"},
      {"vitest", "hook", "cart.test.mjs.cart"},
      {"mocha", "hook", R"(cart "before all" hook: openCart for "adds")"},
      {"mocha", "each", R"(cart "before each" hook: fillCart for "removes")"},
      {"gotestsum", "build", "TestMain"},
      {"ginkgo", "hook", "Shop Suite.[BeforeSuite]"},
      {"surefire", "hook", "shop.CartTest"},
      {"gradle", "hook", "shop.CartTest.initializationError"},
      {"phpunit9", "hook", "CartTest.testAdds"},
      {"phpunit9", "provider", "Error"}};
  for (const auto& [runner, mode, name] : set_ups) {
    CHECK(episode(runner, mode) == Findings{"failure " + name + " 6 recovered"});
  }
  CHECK(episode("pytest", "import", "partial = true") == Findings{"failure test_price 6 recovered"});
}

TEST_CASE("a set-up that fails again is a new failure, and pytest's shows its exception first") {
  JudgeFixture fixture;
  for (int episode = 0; episode < 2; ++episode) {
    take_times(fixture, 5, recorded("pytest/ok"));
    take_times(fixture, 3, recorded("pytest/import"));
  }
  CHECK(fixture.findings() == Findings{"failure test_price 6 recovered", "failure test_price 14"});
  const Finding finding = store::Alerts(fixture.database).list().at(0).findings.at(0);
  CHECK(finding.evidence.error.starts_with("ModuleNotFoundError"));
  CHECK(finding.last_good_run->id == "13");
}

TEST_CASE("tests after a stop are not missing, and an expected failure is not a skip") {
  CHECK(episode("pytest", "stop") == Findings{"failure test_cart.test_removes 6 recovered"});
  CHECK(episode("pytest", "xfail").empty());

  JudgeFixture fixture;
  take_times(fixture, 3, recorded("pytest/ok"));
  take_times(fixture, 1, recorded("pytest/retry-fails"));
  take_times(fixture, 3, recorded("pytest/xfail"));
  CHECK(store::Alerts(fixture.database).list().at(0).findings.at(0).evidence.note ==
        "it is now expected to fail, which is not a fix");
}

TEST_CASE("a retry that passes is a flake, and a loop that fails once is a failure") {
  CHECK(episode("pytest", "retry") == Findings{"flaky test_cart.test_removes 6"});
  CHECK(episode("pytest", "retry-fails") == Findings{"failure test_cart.test_removes 6 recovered"});
  CHECK(episode("gotestsum", "retry").at(0) == "flaky shop/cart.TestAdds 6");
  CHECK(episode("gotestsum", "count") == Findings{"failure shop/cart.TestRemoves 6 recovered"});
}

TEST_CASE("a source's repeats overrides the guess") {
  CHECK(episode("pytest", "retry", "repeats = 'worst'").empty());
  CHECK(episode("gotestsum", "retry", "repeats = 'worst'").at(0) == "failure shop/cart.TestAdds 6 recovered");
  CHECK(episode("gotestsum", "count", "repeats = 'retry'") == Findings{"flaky shop/cart.TestRemoves 6"});
}

TEST_CASE("a changed object hash or label is the same test") {
  CHECK(episode("gradle", "ok-again").empty());
  CHECK(episode("ginkgo", "labels").empty());
}

TEST_CASE("one red namesake or project does not hide another") {
  JudgeFixture twins;
  take_times(twins, 4, recorded("jest/one-twin"));
  take_times(twins, 1, recorded("jest/both-twins"));
  CHECK(twins.findings() == Findings{"failure works (2) 5"});

  JudgeFixture projects;
  take_times(projects, 4, recorded("playwright/one-red"), "linux");
  take_times(projects, 1, recorded("playwright/both-red"), "linux");
  CHECK(projects.findings() == Findings{"failure cart.spec.js.removes [linux/desktop] 5"});
}

TEST_CASE("a folder stays a variant in a run in which the other left nothing") {
  JudgeFixture fixture;
  take_times(fixture, 3, folder_of({{"linux-1841/j.xml", "pytest/ok"}, {"windows-1841/j.xml", "pytest/retry-fails"}}));
  take_times(fixture, 1, folder_of({{"linux-1842/j.xml", "pytest/retry-fails"}}));
  CHECK(fixture.findings() == Findings{"failure test_cart.test_removes [linux] 4"});
}

TEST_CASE("files whose names are new in every run are no variants") {
  JudgeFixture fixture;
  for (int run = 0; run < 6; ++run) {
    take_times(fixture, 1,
               folder_of({{fmt::format("host{}-a.xml", run), "pytest/ok"},
                          {fmt::format("host{}-b.xml", run), run < 4 ? "pytest/ok" : "pytest/retry-fails"}}));
  }
  CHECK(fixture.findings() == Findings{"failure test_cart.test_removes 5"});
}

TEST_CASE("an environment that leaves an empty report has an outage of its own") {
  for (const char* empty : {"", "rspec/empty"}) {
    JudgeFixture fixture;
    take_times(fixture, 3, folder_of({{"linux/j.xml", "rspec/ok"}, {"mac/j.xml", "rspec/ok"}}));
    take_times(fixture, 1, folder_of({{"linux/j.xml", "rspec/ok"}, {"mac/j.xml", empty}}));
    CHECK(fixture.open_titles() == Findings{"ci: the run broke on mac"});
  }
}

TEST_CASE("compare finds a new failure whichever environments each side has") {
  const auto titles = [](const std::map<std::string, std::string>& base,
                         const std::map<std::string, std::string>& head) {
    const std::vector<Alert> alerts = rules::compare(folder_of(base), folder_of(head), JudgeFixture().config);
    return alerts.empty() ? "" : alerts.front().title;
  };
  const std::string bad = "pytest/retry-fails";
  const std::string ok = "pytest/ok";
  CHECK(titles({{"linux/j.xml", ok}, {"mac/j.xml", ok}}, {{"linux/j.xml", bad}}) ==
        "test_cart.test_removes is failing on linux");
  CHECK(titles({{"linux/j.xml", ok}}, {{"linux/j.xml", bad}, {"mac/j.xml", bad}}) ==
        "test_cart.test_removes is failing");
  CHECK(titles({{"p71.xml", ok}, {"q72.xml", ok}}, {{"p85.xml", ok}, {"q86.xml", bad}}) ==
        "test_cart.test_removes is failing");
}

TEST_CASE("a pull request just after an upgrade is judged against the history from before") {
  Upgraded source("quiet");
  Catalog names;
  const config::Source& settings = source.config.sources[0];
  daemon::PreparedRun run =
      daemon::prepare_run({.branch = "fix", .report = recorded("playwright/one-red")}, names, settings, {});
  const auto verdict = std::get<rules::BranchVerdict>(source.judge.push(settings, std::move(run), std::move(names)));
  CHECK(verdict.alerts.at(0).title == "cart.spec.js.removes is failing");
}

TEST_CASE("an environment that has always skipped a test is not told once it is told apart") {
  JudgeFixture fixture;
  for (int run = 0; run < 8; ++run) {
    Run both = net_run('P');
    append_report(both.report, net_run('S').report);
    if (run >= 5) {
      both.report.targets[0].variant = "linux";
      both.report.targets[1].variant = "mac";
      both.report.targets[0].former_variant = both.report.targets[1].former_variant = "";
    }
    fixture.take(both);
  }
  CHECK(fixture.findings().empty());
}

TEST_CASE("a shard that keeps leaving an empty file is told, and one that does so once is not") {
  JudgeFixture fixture;
  const Report whole = folder_of({{"1.xml", "pytest/ok"}, {"2.xml", "rspec/ok"}});
  const Report dead = folder_of({{"1.xml", "pytest/ok"}, {"2.xml", ""}});
  for (const char letter : std::string("WWWDWDD")) {
    take_times(fixture, 1, letter == 'W' ? whole : dead);
  }
  REQUIRE(fixture.open_titles() == Findings{"ci: a report could not be read"});
  CHECK_CONTAINS(store::Alerts(fixture.database).list().at(0).findings.at(0).evidence.error, "2.xml: empty");
  take_times(fixture, 1, whole);
  CHECK(fixture.findings() == Findings{"missing the whole source 6 recovered"});
}

TEST_CASE("an empty report is an outage of its variant, once the source has had tests") {
  JudgeFixture fixture;
  const auto push_empty = [&](Run run) { return fixture.judge.push_empty(fixture.source(), std::move(run)); };
  CHECK_FALSE(push_empty({}));
  for (const char* variant : {"linux", "mac"}) {
    fixture.take({.id = "1", .branch = "main", .variant = variant, .report = recorded("rspec/ok")});
  }
  CHECK_FALSE(push_empty({.id = "1", .variant = "mac"}));
  CHECK_FALSE(push_empty({.id = "2", .branch = "fix-dns"}));
  CHECK_FALSE(push_empty({.id = "2", .part = "shard-1"}));
  CHECK(push_empty({.id = "2", .variant = "mac"}));
  fixture.take({.id = "2", .variant = "linux", .report = recorded("rspec/ok")});
  CHECK(fixture.open_titles() == Findings{"ci: the run broke on mac"});
  fixture.take({.id = "2", .variant = "mac", .report = recorded("rspec/ok")});
  CHECK(fixture.open_titles().empty());
}

TEST_CASE("names that keep changing are told once, with the rewrite that ends it") {
  JudgeFixture fixture;
  for (int run = 0; run < 12; ++run) {
    Run next = net_run('P');
    next.report.targets[0].cases[1].name = fmt::format("binds[port={}]", 40000 + 37 * run);
    fixture.take(next);
  }
  const std::vector<store::Event> told = store::Outbox(fixture.database).waiting("console");
  REQUIRE(told.size() == 1);
  CHECK_CONTAINS(told[0].text, R"(rewrite = [{ pattern = 'binds\[port=\d+', with = 'binds[port=N' }])");
}

TEST_CASE("a finding has its test's file and line") {
  JudgeFixture fixture;
  for (const char letter : std::string("PPRRR")) {
    Run run = net_run(letter);
    run.report.targets[0].cases[1].file = "C:/net/dns_test.cc";
    run.report.targets[0].cases[1].line = 12;
    fixture.take(run);
  }
  const Evidence evidence = store::Alerts(fixture.database).list().at(0).findings.at(0).evidence;
  CHECK(evidence.file == "C:/net/dns_test.cc");
  CHECK(evidence.line == 12);
}

TEST_CASE("an upgrade that tells projects apart tells nothing, and each then recovers by itself") {
  Upgraded source("projects");
  CHECK(source.take(recorded("playwright/both-red"), 30).empty());
  CHECK(source.take(recorded("playwright/one-red"), 2) ==
        Findings{"updated cart.spec.js.removes is failing on mobile"});
  CHECK(source.take(recorded("playwright/ok"), 2).at(0).starts_with("resolved"));
}

TEST_CASE("a break in the first run after an upgrade is told, and what was accepted is not") {
  CHECK(Upgraded("quiet").take(recorded("playwright/one-red"), 30) ==
        Findings{"opened cart.spec.js.removes is failing on mobile"});
  CHECK(Upgraded("accepted").take(recorded("playwright/both-red"), 3).empty());
}

TEST_CASE("an upgrade keeps a failure on the folder or namesake that has it") {
  Upgraded matrix("matrix");
  CHECK(matrix.take(folder_of({{"linux/j.xml", "pytest/ok"}, {"windows/j.xml", "pytest/retry-fails"}}), 30).empty());
  CHECK(store::Alerts(matrix.database).list({.source = "matrix"}).at(0).title ==
        "test_cart.test_removes is failing on windows");

  Upgraded twins("twins");
  CHECK(twins.take(recorded("jest/one-twin"), 3).empty());
  CHECK(twins.take(recorded("jest/both-twins")) == Findings{"grew 2 cases of works are failing"});
}

TEST_CASE("after an upgrade, names without their hashes are the same tests, and a stored set-up failure recovers") {
  CHECK(Upgraded("hashes").take(recorded("gradle/ok-again"), 4).empty());
  Upgraded hook("hook");
  hook.take(recorded("gradle/ok"), 2);
  for (const Alert& alert : store::Alerts(hook.database).list({.source = "hook", .with_resolved = true})) {
    CHECK(alert.findings.at(0).resolution == Resolution::recovered);
  }
}

}  // namespace regressbot::testing
