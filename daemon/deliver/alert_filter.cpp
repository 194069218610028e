#include "daemon/deliver/alert_filter.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "daemon/judge/gate/quarantine.h"
#include "notifiers/destinations.h"
#include "rules/alerts/muting.h"
#include "store/alerts.h"
#include "store/mutes.h"

namespace regressbot::daemon {
namespace {

void append_new(std::vector<std::string>& list, const std::string& name) {
  if (std::ranges::find(list, name) == list.end()) {
    list.push_back(name);
  }
}

void add_people_and_labels(notifiers::News& news, const config::RuleSettings& settings,
                           const notifiers::Audience& audience) {
  for (const std::string& owner : settings.owners) {
    append_new(news.mentions, audience.handle_of(owner));
  }
  for (const std::string& label : settings.labels) {
    append_new(news.labels, label);
  }
  for (const std::string& assignee : settings.assignees) {
    append_new(news.assignees, assignee);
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
      norms_(database) {}

std::optional<FilteredAlert> AlertFilter::look_at(AlertId id) const {
  std::optional<Alert> stored = store::Alerts(database_).find(id);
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
                .repository = notifiers::repository_for(config_, alert.source)};
  for (const std::string& group : audience_.mention) {
    append_new(news.mentions, audience_.handle_of(group));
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
      add_people_and_labels(news, settings, audience_);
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
