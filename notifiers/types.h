#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/table.h"
#include "notifiers/notifier.h"

namespace regressbot::notifiers {

// One `type` of [[notifier]]. Each is defined in a file of its own and listed in destinations.cpp.
struct NotifierType {
  std::string name;
  std::vector<std::string> keys;  // beside those that every type has
  std::unique_ptr<Notifier> (*make)(const config::Table& table);
  std::vector<Kind> usual_kinds{all_kinds.begin(), all_kinds.end()};
  std::string (*repository)(const config::Table& table) = nullptr;  // the web address of code that it belongs to
  bool usual_renames = false;
  bool usual_pull_requests = false;
};

template <typename Concrete>
std::unique_ptr<Notifier> make_from_table(const config::Table& table) {
  return std::make_unique<Concrete>(table);
}

// A webhook's address. Its path and query are masked on their own too, since servers quote them in errors.
Secret read_webhook(const config::Table& table, std::string_view key);

NotifierType alertmanager_type();
NotifierType console_type();
NotifierType discord_type();
NotifierType github_type();
NotifierType gitlab_type();
NotifierType google_chat_type();
NotifierType mattermost_type();
NotifierType slack_type();
NotifierType teams_type();
NotifierType telegram_type();
NotifierType webhook_type();

}  // namespace regressbot::notifiers
