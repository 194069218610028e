#include "daemon/deliver/alert_filter.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "core/text.h"
#include "daemon/judge/gate/quarantine.h"
#include "notifiers/destinations.h"
#include "rules/alerts/muting.h"
#include "store/alerts.h"
#include "store/mutes.h"

namespace regressbot::daemon {
namespace {

// An owner from CODEOWNERS is mentioned only where the config gives it a handle.
void add_people_and_labels(notifiers::News& news, const Finding& finding, const config::RuleSettings& settings,
                           const notifiers::Audience& audience) {
  static const Pattern of_one_person(R"(^@?[A-Za-z0-9][\w-]*$)");
  add_distinct(news.labels, settings.labels);
  add_distinct(news.assignees, settings.assignees);
  for (const std::string& owner : finding.owners) {
    const std::string handle = audience.handle_of(owner);
    if (!settings.owners.empty() || audience.handles.contains(owner)) {
      add_distinct(news.mentions, {&handle, 1});
    }
    if (audience.assigns_owners && of_one_person.found_in(handle)) {
      add_distinct(news.assignees, std::array{handle.substr(handle.starts_with('@') ? 1 : 0)});
    }
  }
}

}  // namespace

AlertFilter::AlertFilter(const config::Config& config, const notifiers::Audience& audience, store::Database& database,
                         TimePoint now)
    : config_(config),
      audience_(audience),
      database_(database),
      now_(now),
      mutes_(store::Mutes(database).in_force(now)),
      norms_(database),
      leads_(config, database) {}

std::optional<FilteredAlert> AlertFilter::look_at(AlertId id) const {
  std::optional<Alert> stored = store::Alerts(database_).find(id);
  if (stored) {
    leads_.add_leads(*stored);
  }
  // These go by all its findings, since `accept` takes those that are routed elsewhere too.
  const bool is_the_norm = stored && norms_.has_long_been_the_norm(*stored);
  const bool is_old_news = is_the_norm && norms_.is_old_news(*stored);
  std::optional<Alert> routed = stored ? audience_.view_of(std::move(*stored)) : std::nullopt;
  if (!routed) {
    return std::nullopt;
  }
  const bool is_open = routed->is_open();
  FilteredAlert filtered{.news = {.turn = is_open ? notifiers::Turn::standing : notifiers::Turn::resolved,
                                  .alert = std::move(*routed),
                                  .is_the_norm = is_the_norm,
                                  .is_old_news = is_old_news && is_open},
                         .is_muted = true};
  notifiers::News& news = filtered.news;
  Alert& alert = news.alert;
  news.links = {.alert = config_.public_url.empty()
                             ? ""
                             : fmt::format("{}/alerts/{}", config_.public_url, static_cast<int64_t>(id)),
                .repository = notifiers::repository_for(config_, alert.source),
                .dashboard = config_.public_url};
  for (const std::string& group : audience_.mention) {
    add_distinct(news.mentions, std::array{audience_.handle_of(group)});
  }
  std::set<int64_t> muted;
  for (const Finding& finding : alert.findings) {
    const config::RuleSettings settings = config_.rules.settings_for(alert.source, finding.subject);
    const std::optional<Mute> mute = rules::longest_mute(alert, finding, settings, mutes_, now_);
    const bool is_to_be_told = finding.is_open() || !alert.is_open();
    if (mute) {
      muted.insert(finding.id);
      if (!mute->by.empty() && std::ranges::count(filtered.mutes, *mute) == 0) {
        filtered.mutes.push_back(*mute);
      }
      if (is_to_be_told) {
        filtered.mute_ends = std::min(mute->until, filtered.mute_ends.value_or(mute->until));
      }
    } else if (is_to_be_told) {
      filtered.is_muted = false;
      add_people_and_labels(news, finding, settings, audience_);
    }
  }
  if (!filtered.is_muted && !muted.empty()) {
    std::erase_if(alert.findings, [&](const Finding& finding) { return muted.contains(finding.id); });
    alert.title = notifiers::title_of_part(alert);
  }
  add_quarantine(news);
  return filtered;
}

void AlertFilter::add_quarantine(notifiers::News& news) const {
  const Alert& alert = news.alert;
  if (alert.kind != Kind::failure && alert.kind != Kind::flaky) {
    return;
  }
  if (!quarantines_.contains(alert.source)) {
    quarantines_.emplace(alert.source, quarantine_as_configured(config_, database_, alert.source, now_));
  }
  for (const Finding& finding : alert.findings) {
    const QuarantineEntry* entry =
        finding.is_open() ? quarantines_.at(alert.source).latest_for(finding.subject) : nullptr;
    if (entry != nullptr && entry->is_in_force(now_)) {
      news.quarantined.push_back({name_of(finding.subject), describe_quarantine(*entry, now_)});
    }
  }
}

}  // namespace regressbot::daemon
