#include "tests/scenarios/world.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "core/json.h"

namespace regressbot::testing {

std::string SampleRun::junit() const {
  std::string xml = "<testsuite name='app'>\n";
  for (int test = 0; test < size; ++test) {
    const char* outcome = failed.contains(test)    ? "<failure message='connection refused'/>"
                          : skipped.contains(test) ? "<skipped/>"
                                                   : "";
    xml += fmt::format("<testcase name='test{}' time='{}'>{}</testcase>\n", test,
                       seconds.contains(test) ? seconds.at(test) : 1.0, outcome);
  }
  return xml + "</testsuite>\n";
}

void World::configure(std::string_view config) const {
  std::filesystem::rename(folder.write("next.toml", config), folder / "regressbot.toml");
}

Launch World::launch(const Words& arguments) const {
  const char* installed = std::getenv("REGRESSBOT_PROGRAM");
  Launch launch{.arguments = arguments, .folder = folder.path(), .environment = environment};
  launch.arguments.insert(launch.arguments.begin(), installed != nullptr ? installed : BUILT_PROGRAM);
  return launch;
}

std::string World::succeed(const Words& arguments) const {
  const Ended ended = call(arguments);
  REQUIRE_MESSAGE(ended.status == 0, join(arguments, " "), ": ", ended.err);
  return ended.out;
}

Words World::prepare_ingest(const SampleRun& run, const Words& more) {
  const std::string id = std::to_string(++last_run_);
  Words arguments{"ingest", folder.write("reports/" + id + ".xml", run.junit()), "--source", "ci", "--run", id};
  arguments.insert(arguments.end(), more.begin(), more.end());
  return arguments;
}

void World::ingest(const SampleRun& run, int times) {
  for (int time = 0; time < times; ++time) {
    succeed(prepare_ingest(run));
  }
}

Words World::open_findings() const { return findings_in(succeed({"alerts", "--json"})); }

Words World::stored_runs(const std::string& source) const {
  const std::string csv = succeed({"export", "--source", source});
  const std::vector<std::string_view> lines = split(trim(csv), '\n');
  const std::vector<std::string_view> columns = split(lines.at(0), ',');
  const size_t run_column = std::ranges::find(columns, "run") - columns.begin();
  Words ids;
  for (const std::string_view line : std::span(lines).subspan(1)) {
    if (const std::string_view id = split(line, ',').at(run_column); ids.empty() || ids.back() != id) {
      ids.emplace_back(id);
    }
  }
  return ids;
}

Words findings_in(std::string_view alerts_json) {
  const Json alerts = parse_json_or_null(alerts_json);
  REQUIRE_MESSAGE(alerts.is_array(), "not a list of alerts: ", alerts_json);
  Words findings;
  for (const Json& alert : alerts) {
    for (const Json& finding : json_list(alert, "findings")) {
      findings.emplace_back(trim(json_text(alert, "kind") + " " + json_text(finding, "test")));
    }
  }
  std::ranges::sort(findings);
  return findings;
}

size_t count_occurrences(std::string_view text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

void await_output(const Process& process, std::string_view part, size_t times) {
  const bool came = eventually([&] { return count_occurrences(process.out() + process.err(), part) >= times; });
  REQUIRE_MESSAGE(came, "no '", part, "' in: ", process.out(), process.err());
}

}  // namespace regressbot::testing
