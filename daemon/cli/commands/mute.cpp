#include <algorithm>

#include <fmt/core.h>

#include "core/clock.h"
#include "core/json.h"
#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/output/alerts.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/remote/served_commands.h"
#include "rules/alerts/muting.h"
#include "store/alerts.h"
#include "store/mutes.h"

namespace regressbot::cli {
namespace {

constexpr auto muted_argument = "ALERT_OR_GLOB";

// Also checks that the caller may set or end it.
Mute mute_named_by(const Arguments& arguments, const CommandContext& context) {
  context.caller.require(web::Right::triage);
  const std::string word = arguments.text(muted_argument);
  if (word.empty()) {
    throw InputError("name an alert by its number, or tests by a glob");
  }
  const std::optional<AlertId> alert = parse_alert_id(word);
  if (alert) {
    context.require_alert(*alert);
  } else {
    context.caller.require_every_source("A mute by a glob");
  }
  return {.alert = alert, .glob = alert ? "" : word, .by = context.caller.name};
}

std::string name_of_muted(const Mute& mute) {
  return mute.alert ? fmt::format("alert #{}", static_cast<int64_t>(*mute.alert)) : "'" + mute.glob + "'";
}

void print_mute(const Mute& mute, const Arguments& arguments, const std::string& sentence) {
  if (!arguments.has("--json")) {
    print(paint(Tone::plain, sentence));
    return;
  }
  Json json;
  json["alert"] = mute.alert ? Json(static_cast<int64_t>(*mute.alert)) : Json();
  json["glob"] = json_or_null(mute.glob);
  json["until"] = format_time(mute.until);
  json["reason"] = json_or_null(mute.reason);
  json["by"] = mute.by;
  print(dump_json(json));
}

size_t count_covered_alerts(store::Database& database, const Mute& mute, TimePoint now) {
  return std::ranges::count_if(store::Alerts(database).list(), [&](const Alert& alert) {
    return std::ranges::any_of(alert.findings, [&](const Finding& finding) {
      return finding.is_open() && rules::mute_covers(mute, alert, finding, now);
    });
  });
}

Exit serve_mute(const Arguments& arguments, const CommandContext& context) {
  const TimePoint now = SystemClock().now();
  Mute mute = mute_named_by(arguments, context);
  mute.until = now + *arguments.duration("--for");
  mute.reason = trim(arguments.text("--reason"));
  if (mute.until == now || mute.reason.empty()) {
    throw InputError(mute.reason.empty() ? "--reason: is empty" : "--for: must be longer than no time");
  }
  store::Database database(context.config.database);
  const size_t covered = count_covered_alerts(database, mute, now);
  if (mute.alert && covered == 0) {
    throw InputError(fmt::format("there is no open {}; `regressbot alerts` lists them", name_of_muted(mute)));
  }
  store::Mutes(database).add(mute);
  print_mute(mute, arguments,
             fmt::format("Muted {} until {}.{}", name_of_muted(mute), format_time_for_people(mute.until),
                         mute.alert ? "" : fmt::format(" It covers {} now.", count_of(covered, "open alert"))));
  return Exit::done;
}

Exit serve_unmute(const Arguments& arguments, const CommandContext& context) {
  Mute mute = mute_named_by(arguments, context);
  mute.until = SystemClock().now();
  store::Database database(context.config.database);
  if (!store::Mutes(database).remove(mute)) {
    throw InputError(
        fmt::format("{} is not muted by that name; `regressbot alerts` lists the mutes", name_of_muted(mute)));
  }
  print_mute(mute, arguments, fmt::format("Unmuted {}.", name_of_muted(mute)));
  return Exit::done;
}

}  // namespace

Command mute_command() {
  return {.name = "mute",
          .summary = "Silence an alert, or some tests, for a time",
          .description =
              "Muted alerts are still raised and listed, but nobody is told of them until the mute ends. "
              "Whoever was told of one before is still told when it resolves.",
          .options = with_server_options(
              {{.name = muted_argument,
                .help = "An alert's number, or a glob over the names of tests and targets",
                .required = true},
               {.name = "--for", .value = "DURATION", .help = "How long, such as 12h or 7d", .required = true},
               {.name = "--reason", .value = "TEXT", .help = "Why, for whoever wonders", .required = true},
               json_option()}),
          .examples = {{"One alert", "mute 12 --for 2d --reason \"fix is in review\""},
                       {"Every test with TPU in its name", "mute '*_TPU*' --for 7d --reason \"lab is moving\""}},
          .serve = serve_mute};
}

Command unmute_command() {
  return {.name = "unmute",
          .summary = "End a mute early",
          .description = "Ends a mute that `mute` or the dashboard set. `regressbot alerts` lists them.",
          .options = with_server_options(
              {{.name = muted_argument, .help = "As it was given to `mute`", .required = true}, json_option()}),
          .examples = {{"The lab is back", "unmute '*_TPU*'"}},
          .serve = serve_unmute};
}

}  // namespace regressbot::cli
