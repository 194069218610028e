#include <algorithm>

#include <fmt/core.h>

#include "core/model/alert_json.h"
#include "core/text.h"
#include "daemon/cli/commands/commands.h"
#include "daemon/cli/histories.h"
#include "daemon/cli/output/alerts.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/cli/settings.h"
#include "rules/tuning.h"

namespace regressbot::cli {
namespace {

void append_numbered(std::vector<Alert>& all, std::vector<Alert> more) {
  for (Alert& alert : more) {
    alert.id = static_cast<AlertId>(all.size() + 1);
    all.push_back(std::move(alert));
  }
}

Exit show_replay(Histories& histories, bool as_json) {
  std::vector<Alert> alerts;
  size_t runs = 0;
  for (const config::Source& source : histories.sources()) {
    daemon::Replayed replayed = histories.replay(source, histories.config().rules);
    runs += replayed.runs;
    append_numbered(alerts, std::move(replayed.alerts));
  }
  if (as_json) {
    print(alerts_to_json(alerts));
    return Exit::done;
  }
  print_alerts(alerts, {.with_ids = false});
  print(fmt::format("Over {}, these rules raise {}.", count_of(runs, "run"),
                    alerts.empty() ? "no alerts" : tally_alerts(alerts)));
  return Exit::done;
}

std::string differences_to_json(std::span<const Alert> added, std::span<const Alert> removed) {
  std::vector<std::string> entries;
  for (const auto& [change, alerts] : {std::pair{"added", added}, {"removed", removed}}) {
    for (const Alert& alert : alerts) {
      entries.push_back(fmt::format(R"({{"change":"{}",{})", change, alert_to_json(alert).substr(1)));
    }
  }
  return "[" + join(entries, ",\n ") + "]";
}

Exit show_differences(Histories& histories, const config::Config& other, bool as_json) {
  std::vector<Alert> added;
  std::vector<Alert> removed;
  size_t ours_in_all = 0;
  size_t theirs_in_all = 0;
  for (const config::Source& source : histories.sources()) {
    const auto same = std::ranges::find(other.sources, source.name, &config::Source::name);
    const bool has_stand_in = histories.is_made_up() && other.sources.size() == 1;
    const config::Source& theirs = same != other.sources.end() ? *same : has_stand_in ? other.sources.front() : source;
    const std::vector<Alert> before = histories.replay(source, histories.config().rules).alerts;
    const std::vector<Alert> after = histories.replay(theirs, other.rules).alerts;
    ours_in_all += before.size();
    theirs_in_all += after.size();
    append_numbered(added, rules::alerts_not_in(after, before));
    append_numbered(removed, rules::alerts_not_in(before, after));
  }
  if (as_json) {
    print(differences_to_json(added, removed));
    return Exit::done;
  }
  const std::string name = other.file.string();
  for (const auto& [title, alerts] :
       {std::pair{"Added: raised only with ", &added}, {"Removed: no longer raised with ", &removed}}) {
    if (!alerts->empty()) {
      print(paint(Tone::strong, title + name) + "\n");
      print_alerts(*alerts, {.with_ids = false});
    }
  }
  print(paint(Tone::plain, fmt::format("Changing to {} adds {} and removes {}: {} in all, against {} now.", name,
                                       count_of(added.size(), "alert"), removed.size(), theirs_in_all, ours_in_all)));
  return Exit::done;
}

Exit run_replay(const Arguments& arguments) {
  Histories histories(arguments);
  if (arguments.has("--against")) {
    return show_differences(histories, load_checked_config(arguments.text("--against")), arguments.has("--json"));
  }
  return show_replay(histories, arguments.has("--json"));
}

}  // namespace

Command replay_command() {
  std::vector<Option> options = history_options();
  options.push_back({.name = "--against",
                     .value = "OTHER.toml",
                     .help = "Show the alerts that changing to this config adds and removes"});
  options.push_back(json_option());
  return {.name = "replay",
          .summary = "Show what these rules would have raised",
          .description =
              "Judges a history run by run, seeing only the past, as the daemon would have. It stores and sends "
              "nothing, and with a CSV it needs no config.",
          .options = std::move(options),
          .examples = {{"The default rules on a history of your own", "replay history.csv"},
                       {"What would this change of config have done?", "replay --against proposed.toml"}},
          .run = run_replay};
}

}  // namespace regressbot::cli
