#include <fmt/core.h>

#include "core/clock.h"
#include "core/json.h"
#include "tests/scenarios/world.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

// Sixty runs. `Dns.Retries` doubles its time in run 41, and `Tcp.Connects` fails in every twentieth run.
std::string history_to_tune() {
  std::string csv = "run,target,test,status,seconds\n";
  for (int run = 1; run <= 60; ++run) {
    csv += fmt::format("{0},dns,Dns.Retries,passed,{1}\n{0},tcp,Tcp.Connects,{2},0.01\n", run, run > 40 ? 4.02 : 2.01,
                       run % 20 == 10 ? "failed" : "passed");
  }
  return csv;
}

constexpr std::string_view impatient_source = "[[source]]\nname = 'ci'\ntype = 'push'\n[rules.failure]\nconfirm = 1\n";

struct TuningWorld : World {
  TuningWorld() : World(impatient_source) { folder.write("history.csv", history_to_tune()); }
};

}  // namespace

TEST_CASE_FIXTURE(TuningWorld, "replay of a CSV needs no config and stores nothing") {
  std::filesystem::remove(folder / "regressbot.toml");
  CHECK(findings_in(succeed({"replay", "history.csv", "--json"})) ==
        Words{"failure Tcp.Connects", "slower Dns.Retries"});
  CHECK_CONTAINS(succeed({"replay", "history.csv"}), "Over 60 runs");
  CHECK_FALSE(std::filesystem::exists(database()));
}

TEST_CASE_FIXTURE(TuningWorld, "replay --against shows what a change of config adds and removes") {
  succeed({"ingest", "history.csv", "--source", "ci"});
  folder.write("other.toml",
               std::string(impatient_source) + "[rules.slower]\nmin_ratio = 3\n[rules.flaky]\nwindow = 60\n");
  Words changes;
  for (const Json& alert : parse_json_or_null(succeed({"replay", "--against", "other.toml", "--json"}))) {
    changes.push_back(json_text(alert, "change") + " " + json_text(alert, "kind"));
  }
  CHECK(changes == Words{"added flaky", "removed slower"});
}

TEST_CASE_FIXTURE(TuningWorld, "what tune prints can be pasted, and has the effect that it says") {
  succeed({"ingest", "history.csv", "--source", "ci"});
  const std::string overrides = succeed({"tune"});
  CHECK_CONTAINS(overrides, "3 findings → 0");
  configure(std::string(impatient_source) + overrides);
  CHECK(findings_in(succeed({"replay", "--json"})) == Words{"slower Dns.Retries"});
}

TEST_CASE_FIXTURE(TuningWorld, "tune offers to accept a stored step of months ago, in comments") {
  std::string csv = "run,time,target,test,status,seconds\n";
  const TimePoint now = SystemClock().now();
  for (int run = 1; run <= 120; ++run) {
    csv +=
        fmt::format("{0},{1},dns,Old,passed,{2}\n{0},{1},tcp,Recent,passed,{3}\n", run,
                    format_time(now - std::chrono::days(121 - run)), run > 20 ? 4.02 : 2.01, run > 100 ? 6.02 : 3.01);
  }
  folder.write("dated.csv", csv);
  succeed({"ingest", "dated.csv", "--source", "ci"});
  const std::string offers = succeed({"tune"});
  CHECK_CONTAINS(offers, "#   regressbot accept 1  # Old");
  CHECK(count_occurrences(offers, "regressbot accept") == 1);
  CHECK_FALSE(contains(succeed({"tune", "dated.csv"}), "regressbot accept"));
  CHECK(parse_json_or_null(succeed({"tune", "--json"})) == Json::array());
  configure(std::string(impatient_source) + offers);
  succeed({"accept", "1"});
  CHECK(open_findings() == Words{"slower Recent"});
  CHECK_FALSE(contains(succeed({"tune"}), "regressbot accept"));
}

TEST_CASE_FIXTURE(TuningWorld, "check warns of an override that matches nothing, once there is something to match") {
  configure(push_source + "[[source]]\nname = 'nightly'\ntype = 'push'\n" +
            "[[override]]\ntest = 'Dns.Retrys'\n"
            "[[override]]\ntarget = 'tpc'\ntest = 'Tcp.*'\n"
            "[[override]]\ntarget = 'tcp'\ntest = ['Udp.*', 'Tcp.*']\n"
            "[[override]]\nsource = 'nightly'\ntest = 'Later'\n"
            "[[override]]\nsource = 'nighty'\n"
            "[[override]]\nvariant = 'mac'\n"
            "[[override]]\nsource = 'ci'\n");
  CHECK(count_occurrences(call({"check"}).err, "this override") == 1);
  succeed({"ingest", "history.csv", "--source", "ci"});
  const Ended checked = call({"check"});
  CHECK(checked.status == 0);
  CHECK(count_occurrences(checked.err, "this override") == 4);
  for (const char* part :
       {"regressbot.toml:7: this override matches no stored test, target or variant",
        "(no test fits 'Dns.Retrys'; did you mean 'Dns.Retries'?)", "(no target fits 'tpc'",
        "regressbot.toml:18: this override matches no source; did you mean 'nightly'?", "(no variant fits 'mac')"}) {
    CHECK_CONTAINS(checked.err, part);
  }
}

TEST_CASE_FIXTURE(TuningWorld, "explain shows the history, the baseline, each rule's reason and each setting's line") {
  succeed({"ingest", "history.csv", "--source", "ci"});
  const std::string shown = succeed({"explain", "Retries"});
  for (const std::string part :
       {"PPPPPPPPPP", "▁▁▁███", "2.01 s, noise", "since run 41", "It is not failing", "regressbot.toml:5"}) {
    CHECK_CONTAINS(shown, part);
  }
  const Ended unknown = call({"explain", "Udp"});
  CHECK(unknown.status == 2);
  CHECK_CONTAINS(unknown.err, "'Udp'");
}

}  // namespace regressbot::testing
