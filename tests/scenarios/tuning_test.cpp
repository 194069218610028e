#include <fmt/core.h>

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
