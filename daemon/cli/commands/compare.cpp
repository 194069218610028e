#include "rules/compare.h"

#include <algorithm>

#include "daemon/cli/commands/commands.h"
#include "daemon/cli/inputs.h"
#include "daemon/cli/output/verdict.h"
#include "daemon/cli/settings.h"

namespace regressbot::cli {
namespace {

Exit run_compare(const Arguments& arguments) {
  const Verdict verdict(arguments);
  const config::Config config = load_optional_config(arguments);
  const formats::ReadOptions options = read_options(arguments, config);
  Report base = read_results({arguments.text("BASE")}, options);
  Report head = read_results({arguments.text("HEAD")}, options);
  const std::vector<Alert> alerts = rules::compare(std::move(base), std::move(head), config);
  verdict.print(alerts);
  return verdict.exit_for(alerts);
}

}  // namespace

Command compare_command() {
  Command command{
      .name = "compare",
      .summary = "Judge one report against another",
      .description =
          "Tells which tests of HEAD fail, are skipped, are gone or are slower than in BASE. With one "
          "sample a side, a failure counts at once and times are judged by min_ratio and min_delta alone.\n"
          "Needs no config and stores nothing. The rules of the config apply if there is one.",
      .options = {{.name = "BASE", .help = "The file, folder, archive or URL to judge against", .required = true},
                  {.name = "HEAD", .help = "The one to judge", .required = true},
                  format_option(),
                  target_option()},
      .examples = {{"What did this change do?", "compare main.xml change.xml"},
                   {"Fail a job on a disabled test too, and write its summary",
                    "compare base/ head/ --fail-on failure,skipped --markdown"}},
      .run = run_compare};
  std::ranges::move(verdict_options(), std::back_inserter(command.options));
  return command;
}

}  // namespace regressbot::cli
