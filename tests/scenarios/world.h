#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/checks.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {

using Words = std::vector<std::string>;

inline const std::string push_source = "[[source]]\nname = 'ci'\ntype = 'push'\n";

// One run of the target "app", whose tests are test0, test1 and so on. They pass in a second unless named here.
struct SampleRun {
  std::set<int> failed;
  std::set<int> skipped;
  std::map<int, double> seconds;
  int size = 20;

  std::string junit() const;
};

// The real program, in a scratch folder with a config of its own.
// It is the one that was built, unless REGRESSBOT_PROGRAM names an installed one.
class World {
 public:
  explicit World(std::string_view config = push_source) { configure(config); }

  void configure(std::string_view config) const;
  std::filesystem::path database() const { return folder / "regressbot.db"; }

  // For a Process that the test keeps, such as the daemon: `Process daemon(world.launch({"run"}))`.
  Launch launch(const Words& arguments) const;

  Ended call(const Words& arguments) const { return run_process(launch(arguments)); }

  // Requires exit status 0, and gives the standard output.
  std::string succeed(const Words& arguments) const;

  // Writes the report, and gives the arguments that ingest it into "ci" as the next run: "1", "2" and so on.
  Words prepare_ingest(const SampleRun& run, const Words& more = {});

  void ingest(const SampleRun& run, int times = 1);

  // Each finding of the open alerts, as "failure test3".
  Words open_findings() const;

  // The ids of the source's runs that `export` gives, oldest first.
  Words stored_runs(const std::string& source = "ci") const;

  Scratch folder;
  std::map<std::string, std::string> environment;

 private:
  int last_run_ = 0;
};

// Each finding of a JSON list of alerts, as "failure test3", in sorted order.
Words findings_in(std::string_view alerts_json);

size_t count_occurrences(std::string_view text, std::string_view part);

// Requires that the process writes `part` to either stream soon, `times` times in all.
void await_output(const Process& process, std::string_view part, size_t times = 1);

}  // namespace regressbot::testing

template <>
struct doctest::StringMaker<regressbot::testing::Words> {
  static String convert(const regressbot::testing::Words& words) { return regressbot::join(words, ", ").c_str(); }
};
