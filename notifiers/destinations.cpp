#include "notifiers/destinations.h"

#include <algorithm>

#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

const std::vector<NotifierType>& all_types() {
  static const std::vector<NotifierType> types{
      console_type(),     slack_type(),      github_type(),   gitlab_type(),  discord_type(),      teams_type(),
      google_chat_type(), mattermost_type(), telegram_type(), webhook_type(), alertmanager_type(),
  };
  return types;
}

const NotifierType& type_of(const config::Notifier& settings) {
  settings.table.one_of("type", notifier_types());
  const auto found = std::ranges::find(all_types(), settings.type, &NotifierType::name);
  return all_types().at(found - all_types().begin());
}

}  // namespace

std::vector<std::string> notifier_types() {
  std::vector<std::string> names(all_types().size());
  std::ranges::transform(all_types(), names.begin(), &NotifierType::name);
  return names;
}

void check_notifier_keys(const config::Notifier& settings) {
  std::vector<std::string> known = type_of(settings).keys;
  std::ranges::copy(config::common_notifier_keys(), std::back_inserter(known));
  std::ranges::copy(Audience::keys(), std::back_inserter(known));
  settings.table.allow_only(known);
}

Audience read_audience(const config::Notifier& settings) {
  check_notifier_keys(settings);
  const NotifierType& type = type_of(settings);
  Audience audience = Audience::read(settings.table, type.usual_kinds, type.usual_renames);
  audience.pull_requests = settings.table.flag("pull_requests").value_or(type.usual_pull_requests);
  return audience;
}

std::unique_ptr<Notifier> make_notifier(const config::Notifier& settings) {
  check_notifier_keys(settings);
  return type_of(settings).make(settings.table);
}

std::string repository_for(const config::Config& config, const std::string& source) {
  const auto found = std::ranges::find(config.sources, source, &config::Source::name);
  if (found != config.sources.end() && !found->repository.empty()) {
    return found->repository;
  }
  for (const config::Notifier& settings : config.notifiers) {
    const NotifierType& type = type_of(settings);
    if (type.repository != nullptr && config::fits_globs(settings.table.texts("sources"), source)) {
      return type.repository(settings.table);
    }
  }
  return "";
}

}  // namespace regressbot::notifiers
