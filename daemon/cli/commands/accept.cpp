#include "core/model/alert_json.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/alerts.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/remote/served_commands.h"
#include "daemon/judge/judge.h"

namespace regressbot::cli {
namespace {

Exit serve_accept(const Arguments& arguments, const CommandContext& context) {
  context.caller.require(web::Right::triage);
  const AlertId id = require_alert_id(arguments.text("ALERT"));
  context.require_alert(id);
  const config::Config& config = context.config;
  store::Database database(config.database);
  const SystemClock clock;
  const std::array accepted{
      daemon::Judge(config, database, clock).accept(id, arguments.text("--reason"), context.caller.name)};
  if (arguments.has("--json")) {
    print(alerts_to_json(accepted));
  } else {
    print_alerts(accepted);
    print("Accepted: this is the baseline from now on.");
  }
  return Exit::done;
}

}  // namespace

Command accept_command() {
  return {
      .name = "accept",
      .summary = "Take an alert's new state as the baseline",
      .description =
          "Resolves an alert about something that was meant: a test that does more work now, or one "
          "that was removed or disabled on purpose. Those who were told of it are told so, and its "
          "issue is closed.",
      .options = with_server_options({{.name = "ALERT", .help = "Its number, as `alerts` shows it", .required = true},
                                      {.name = "--reason", .value = "TEXT", .help = "Why, for the record"},
                                      json_option()}),
      .examples = {{"A test was meant to get slower", "accept 12 --reason \"now covers IPv6 too\""}},
      .serve = serve_accept};
}

}  // namespace regressbot::cli
