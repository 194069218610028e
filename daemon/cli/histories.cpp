#include "daemon/cli/histories.h"

#include "daemon/cli/settings.h"
#include "daemon/judge/norms.h"
#include "store/alerts.h"

namespace regressbot::cli {

std::vector<Option> history_options() {
  return {{.name = "HISTORY", .help = "A history CSV, or - for standard input; by default the stored history"},
          {.name = "--source", .value = "NAME", .help = "Only this source; with a CSV, the source that it is of"}};
}

Histories::Histories(const Arguments& arguments)
    : config_(arguments.has("HISTORY") ? load_optional_config(arguments) : load_required_config(arguments)),
      sources_(arguments.has("--source") ? std::vector{config_.source(arguments.text("--source"))} : config_.sources) {
  if (!arguments.has("HISTORY")) {
    require_sources(config_);
    database_ = std::make_unique<store::Database>(config_.database, store::Database::Access::read);
    return;
  }
  const std::filesystem::path file = arguments.text("HISTORY");
  csv_ = std::make_unique<formats::HistoryCsv>(file, config_.limits);
  is_made_up_ = sources_.size() != 1;
  if (is_made_up_) {
    sources_ = {{.name = "history"}};
  }
}

daemon::Replayed Histories::replay(const config::Source& source, const config::Rulebook& rulebook) {
  return csv_ ? daemon::replay(*csv_, source, rulebook) : daemon::replay(*database_, source, rulebook);
}

std::vector<Alert> Histories::alerts_to_accept() {
  if (!database_) {
    return {};
  }
  const store::Transaction snapshot(*database_);
  const daemon::Norms norms(*database_);
  std::vector<Alert> alerts;
  for (const config::Source& source : sources_) {
    for (Alert& alert : store::Alerts(*database_).list({.source = source.name})) {
      if (norms.has_long_been_the_norm(alert)) {
        alerts.push_back(std::move(alert));
      }
    }
  }
  return alerts;
}

}  // namespace regressbot::cli
