#include "daemon/cli/ci/pushed_run.h"

#include "daemon/cli/ci/variables.h"
#include "daemon/judge/pushed_run.h"

namespace regressbot::cli {

std::vector<Option> run_options() {
  return {
      {.name = "INPUT",
       .help = "Files, folders, archives or URLs, or - for standard input",
       .required = true,
       .many = true},
      {.name = "--source", .value = "NAME", .help = "A source of the config", .required = true},
      {.name = "--run", .value = "ID", .help = "The run's id; by default the next number"},
      {.name = "--time", .value = "RFC3339", .help = "When it ran; by default now, or before any higher build numbers"},
      {.name = "--commit", .value = "SHA", .help = "The commit that was tested"},
      {.name = "--branch", .value = "NAME", .help = "The branch that was tested"},
      {.name = "--url", .value = "URL", .help = "The run's page, for alerts to link to"},
      {.name = "--part", .value = "NAME", .help = "This is one shard or job of the run"},
      {.name = "--variant", .value = "NAME", .help = "The platform or configuration; each has its own history"},
      {.name = "--amend", .help = "This is a re-run of the run's failed jobs; a test that now passes is flaky"}};
}

Run describe_run(const Arguments& arguments, bool reads_ci) {
  RunFields from_ci = reads_ci ? read_ci_variables() : RunFields();
  if (!arguments.text("--commit").empty() && arguments.text("--commit") != from_ci["commit"]) {
    from_ci.erase("head");
  }
  if (from_ci.contains("leg") && arguments.text("--variant").empty()) {
    from_ci["part"] = from_ci["leg"];
  }
  const auto field = [&](const std::string& name) {
    const std::string given = arguments.text("--" + name);
    return given.empty() ? from_ci[name] : given;
  };
  return daemon::describe_pushed_run(field, arguments.has("--amend"), "--");
}

}  // namespace regressbot::cli
