#include "notifiers/github/ledger.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"

namespace regressbot::notifiers {

Ledger::Ledger(NotifierState& state, const std::string& repo) : state_(state), repo_(to_lower(repo)) {}

std::string Ledger::key(std::string_view kind, int64_t number) const {
  return fmt::format("{}/{}/{}", repo_, kind, number);
}

IssueRecord Ledger::record(int64_t number) const {
  const Json saved = parse_json_or_null(state_.get(key("issue", number)));
  return {.number = number,
          .url = json_text(saved, "url"),
          .alerts = json_list(saved, "alerts").get<std::vector<AlertId>>(),
          .earlier = json_text(saved, "earlier"),
          .assignees = json_list(saved, "assignees").get<std::vector<std::string>>(),
          .must_reopen = json_flag(saved, "must_reopen"),
          .comment = json_text(saved, "comment"),
          .fixed = parse_time(json_text(saved, "fixed")),
          .done = json_text(saved, "done")};
}

void Ledger::save(const IssueRecord& record) {
  state_.put(key("issue", record.number), dump_json({{"url", record.url},
                                                     {"alerts", record.alerts},
                                                     {"earlier", record.earlier},
                                                     {"assignees", record.assignees},
                                                     {"must_reopen", record.must_reopen},
                                                     {"comment", record.comment},
                                                     {"done", record.done},
                                                     {"fixed", record.fixed ? format_time(*record.fixed) : ""}}));
}

std::vector<int64_t> Ledger::issues_of(AlertId alert) const { return state_.issues_of(repo_, alert); }

void Ledger::bind(IssueRecord record, std::span<const News> news) {
  for (const News& each : news) {
    if (std::ranges::find(record.alerts, each.alert.id) == record.alerts.end()) {
      record.alerts.push_back(each.alert.id);
    }
  }
  state_.write_together([&] {
    save(record);
    for (const News& each : news) {
      state_.put(fmt::format("{}/last/{}", repo_, each.alert.key), std::to_string(record.number));
      state_.add_issue(repo_, each.alert.id, record.number);
    }
  });
}

void Ledger::unbind(int64_t number, AlertId alert) { state_.remove_issue(repo_, alert, number); }

std::optional<int64_t> Ledger::last_issue_like(const Alert& alert) const {
  return parse_integer(state_.get(fmt::format("{}/last/{}", repo_, alert.key)));
}

bool Ledger::was_filed(AlertId alert) const { return !state_.get(key("filed", static_cast<int64_t>(alert))).empty(); }
void Ledger::mark_filed(AlertId alert) { state_.put(key("filed", static_cast<int64_t>(alert)), "yes"); }

std::optional<UnansweredCreate> Ledger::unanswered_create() const {
  const Json saved = parse_json_or_null(state_.get(repo_ + "/unanswered"));
  const std::optional<TimePoint> at = parse_time(json_text(saved, "at"));
  if (!at) {
    return std::nullopt;
  }
  return UnansweredCreate{*at, json_text(saved, "identity"), json_list(saved, "alerts").get<std::vector<AlertId>>(),
                          json_list(saved, "assignees").get<std::vector<std::string>>()};
}

void Ledger::set_unanswered_create(const std::optional<UnansweredCreate>& create) {
  state_.put(repo_ + "/unanswered", create ? dump_json({{"at", format_time(create->at)},
                                                        {"identity", create->identity},
                                                        {"alerts", create->alerts},
                                                        {"assignees", create->assignees}})
                                           : "");
}

std::optional<TimePoint> Ledger::gave_up_at() const { return parse_time(state_.get(repo_ + "/gave up")); }
void Ledger::set_gave_up_at(std::optional<TimePoint> time) {
  state_.put(repo_ + "/gave up", time ? format_time(*time) : "");
}

}  // namespace regressbot::notifiers
