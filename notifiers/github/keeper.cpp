#include "notifiers/github/keeper.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/log.h"
#include "core/text.h"
#include "core/utf8.h"
#include "notifiers/github/creator.h"
#include "notifiers/github/text.h"
#include "notifiers/text/describe.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t issue_body_size = 65'536;
constexpr size_t most_assignees = 10;

// The same as long as the news is, whichever waiting updates a try folds together.
std::string digest_of_update(std::span<const News> news) {
  std::string told;
  for (const News& each : news) {
    told += fmt::format("{} {} {}\n", static_cast<int64_t>(each.alert.id), to_string(each.turn),
                        short_digest(issue_body({&each, 1}, "")));
  }
  return short_digest(told);
}

// Drops the end of an alert whose tests have broken again in another of the issue's. True if there was one.
bool drop_overtaken_ends(std::vector<News>& news, const std::vector<News>& all) {
  std::set<std::string> unwell;
  for (const News& each : all) {
    for (const Finding& finding : each.alert.findings) {
      if (finding.is_open()) {
        unwell.insert(digest_of(each.alert, finding));
      }
    }
  }
  return std::erase_if(news, [&](const News& each) {
           return !each.alert.is_open() && std::ranges::any_of(each.alert.findings, [&](const Finding& finding) {
             return unwell.contains(digest_of(each.alert, finding));
           });
         }) > 0;
}

class IssueKeeper {
 public:
  IssueKeeper(const GithubApi& api, const FilingRules& rules, const Bulletin& bulletin, SendContext& context)
      : api_(api),
        rules_(rules),
        bulletin_(bulletin),
        context_(context),
        ledger_(context.state, api.repo()),
        finder_(api, ledger_, context.paced_http),
        creator_(api, ledger_, finder_, context) {}

  void tell_changes() {
    creator_.claim_late_issue(bulletin_.news);
    unbind_lost_issues();
    file_within_cap(place_all());
    for (const auto& issue : news_by_issue()) {
      if (!just_filed_.contains(issue.first)) {
        carry_on_if_refused([&] { update(ledger_.record(issue.first), issue.second); });
      }
    }
    carry_on_if_refused([&] { creator_.close_duplicates(); });
    if (refusal_) {
      throw RefusedError(*refusal_, true);
    }
  }

  // Only our part of the text changes, and only where a person has left it in.
  void refresh() {
    for (const auto& [number, news] : news_by_issue()) {
      const IssueRecord record = ledger_.record(number);
      const std::optional<Issue> issue =
          record.alerts.size() == 1 ? api_.find(number, context_.paced_http) : std::nullopt;
      if (issue && issue->is_open && !issue->is_locked && Marker::find_in(issue->body)) {
        api_.edit(number, edit_for(*issue, record, news), context_.paced_http);
      }
    }
    creator_.close_duplicates();
  }

  void remind() {
    for (const auto& [number, news] : news_by_issue()) {
      comment_if_open(number, "Reminder: this is still open, and nobody has taken it." + issue_mentions(news));
    }
  }

  // The bot's own troubles are no reason for an issue, so they go to an issue that they concern.
  void pass_on_notice() {
    if (const auto issues = news_by_issue(); !issues.empty()) {
      comment_if_open(issues.begin()->first, issue_comment(bulletin_.text, {}));
    }
  }

  void close_inherited_issues() {
    const Alert& inherited = bulletin_.news.front().alert;
    for (auto& [issue, marker] : finder_.inherited_issues_ended_by(inherited)) {
      if (IssueRecord record = ledger_.record(issue.number); !issue.is_locked) {
        comment(record, "✅ **Resolved:** the tests of this issue pass again.");
      }
      marker.fixed = last_resolved_run(inherited)->time;
      api_.edit(issue.number, {.body = with_marker(issue.body, marker), .state = "closed", .state_reason = "completed"},
                context_.paced_http);
    }
  }

 private:
  struct Unfiled {
    News news;
    std::string earlier;
  };

  // One issue that GitHub will not take must not hold up the others.
  template <typename Step>
  void carry_on_if_refused(Step step) {
    try {
      step();
    } catch (const RefusedError& error) {
      if (!error.blames_content()) {
        throw;
      }
      refusal_ = error.what();
    }
  }

  std::map<int64_t, std::vector<News>> news_by_issue() const {
    std::map<int64_t, std::vector<News>> issues;
    for (const News& news : bulletin_.news) {
      for (const int64_t number : ledger_.issues_of(news.alert.id)) {
        issues[number].push_back(news);
      }
    }
    return issues;
  }

  // News that deserves a comment must be read somewhere, so it gets a new issue if its own was moved or deleted.
  void unbind_lost_issues() {
    for (auto& [number, news] : news_by_issue()) {
      if (ledger_.record(number).done == digest_of_update(news)) {
        continue;
      }
      std::erase_if(news, [](const News& each) {
        return each.is_quiet || (each.turn != Turn::grew && each.turn != Turn::noted);
      });
      if (!news.empty() && !api_.find(number, context_.paced_http)) {
        for (const News& each : news) {
          ledger_.unbind(number, each.alert.id);
        }
      }
    }
  }

  // Gives each alert the issues that are about it already, and returns those that need a new one.
  std::vector<Unfiled> place_all() {
    std::vector<Unfiled> unfiled;
    std::map<int64_t, std::pair<IssueRecord, std::vector<News>>> placed;
    for (const News& news : bulletin_.news) {
      if (!ledger_.issues_of(news.alert.id).empty()) {
        continue;
      }
      const Placement placement = finder_.place(news);
      if (news.is_old_news && placement.action != Placement::Action::adopt) {
        continue;
      }
      if (placement.action == Placement::Action::file) {
        unfiled.push_back({news, placement.earlier});
      }
      for (const Issue& issue : placement.issues) {
        auto& [record, joining] = placed[issue.number];
        if (joining.empty()) {
          record = ledger_.record(issue.number);
          record.url = issue.url;
          record.earlier = record.earlier.empty() ? earlier_link_in(issue.body) : record.earlier;
        }
        record.must_reopen = record.must_reopen || placement.action == Placement::Action::reopen;
        joining.push_back(news);
      }
    }
    for (auto& [number, issue] : placed) {
      forget_earlier_episodes(issue.first, issue.second);
      ledger_.bind(std::move(issue.first), issue.second);
    }
    return unfiled;
  }

  void forget_earlier_episodes(IssueRecord& record, const std::vector<News>& joining) const {
    std::set<std::string> keys;
    std::ranges::transform(joining, std::inserter(keys, keys.end()), [](const News& each) { return each.alert.key; });
    std::erase_if(record.alerts, [&](AlertId id) {
      const std::optional<News> other = context_.look_up(id);
      return !other || (!other->alert.is_open() && keys.contains(other->alert.key));
    });
  }

  void file_within_cap(const std::vector<Unfiled>& unfiled) {
    size_t filed = std::ranges::count_if(bulletin_.news, [&](const News& news) {
      return news.turn == Turn::opened && ledger_.was_filed(news.alert.id) && !ledger_.issues_of(news.alert.id).empty();
    });
    std::vector<News> rest;
    for (const Unfiled& each : unfiled) {
      if (filed++ < rules_.max_issues) {
        ledger_.mark_filed(each.news.alert.id);
        carry_on_if_refused([&] { file({&each.news, 1}, each.earlier); });
      } else {
        rest.push_back(each.news);
      }
    }
    if (!rest.empty()) {
      carry_on_if_refused([&] { file(rest, ""); });
    }
  }

  void file(std::span<const News> news, const std::string& earlier) {
    NewIssue draft{issue_title(news), issue_body(news, earlier), rules_.labels, rules_.assignees};
    for (const News& each : news) {
      add_distinct(draft.labels, each.labels);
      add_distinct(draft.assignees, each.assignees);
    }
    draft.assignees.resize(std::min(draft.assignees.size(), most_assignees));
    const IssueRecord record{.earlier = earlier, .assignees = draft.assignees, .done = digest_of_update(news)};
    const IssueRecord filed = creator_.create(draft, record, news);
    just_filed_.insert(filed.number);
    give_receipts(filed.url, news);
  }

  void give_receipts(const std::string& url, std::span<const News> news) {
    for (const News& each : news) {
      context_.receipts[each.alert.id] = url;
    }
  }

  void update(IssueRecord record, const std::vector<News>& news) {
    if (const std::string digest = digest_of_update(news); record.done != digest || record.must_reopen) {
      change_issue(record, news);
      record.must_reopen = false;
      record.done = digest;
      ledger_.save(record);
    }
    give_receipts(record.url, news);
  }

  void change_issue(IssueRecord& record, const std::vector<News>& news) {
    std::vector<News> all;
    for (const AlertId id : record.alerts) {
      // The stored alert may have ended since the bulletin was drafted. Going by it would close the issue before the
      // comment that says why.
      const auto told = std::ranges::find(news, id, [](const News& each) { return each.alert.id; });
      if (std::optional<News> current = told == news.end() ? context_.look_up(id) : *told) {
        all.push_back(std::move(*current));
      }
    }
    record.fixed = Marker::of(all).fixed;
    const std::optional<Issue> issue = all.empty() ? std::nullopt : api_.find(record.number, context_.paced_http);
    if (!issue) {
      logging::info("{}#{} was moved or deleted, so it is left alone", api_.repo(), record.number);
    } else if (issue->is_open || record.must_reopen) {
      comment_on_changes(*issue, record, news, all);
      api_.edit(issue->number, edit_for(*issue, record, all), context_.paced_http);
    } else if (record.fixed && !Marker::find_in(issue->body).value_or(Marker{}).fixed && !issue->is_locked) {
      // A person closed it. It stays closed, but its marker must say that the episode is over.
      api_.edit(issue->number, {.body = edit_for(*issue, record, all).body}, context_.paced_http);
    }
  }

  static IssueEdit edit_for(const Issue& issue, const IssueRecord& record, const std::vector<News>& all) {
    IssueEdit edit;
    std::string body = with_our_part(issue.body, issue_body(all, record.earlier));
    if (body != issue.body && count_characters(body) <= issue_body_size) {
      edit.body = std::move(body);
    }
    const bool title_is_ours = Marker::find_in(issue.body).value_or(Marker{}).title == short_digest(issue.title);
    if (std::string title = issue_title(all); title_is_ours && title != issue.title) {
      edit.title = std::move(title);
    }
    if (record.fixed && issue.is_open) {
      const auto recovered = [](const News& each) { return resolution_of(each.alert) == Resolution::recovered; };
      edit.state = "closed";
      edit.state_reason = std::ranges::any_of(all, recovered) ? "completed" : "not_planned";
    } else if (!record.fixed && !issue.is_open) {
      edit.state = "open";
      edit.state_reason = "reopened";
    }
    return edit;
  }

  void comment_on_changes(const Issue& issue, IssueRecord& record, std::vector<News> news,
                          const std::vector<News>& all) {
    const bool has_relapsed = drop_overtaken_ends(news, all);
    const bool is_back = record.must_reopen || has_relapsed;
    std::erase_if(
        news, [&](const News& each) { return !each.deserves_a_message() || (each.turn == Turn::opened && !is_back); });
    // The issue shows that the alert's start was told, perhaps by an earlier database, so only its end is news.
    for (News& each : news) {
      each.turn = each.turn == Turn::came_and_went ? Turn::resolved : each.turn;
    }
    if (!news.empty() && !issue.is_locked) {
      comment(record, issue_comment(is_back ? "This is back." : "", news));
    }
  }

  void comment_if_open(int64_t number, const std::string& text) {
    IssueRecord record = ledger_.record(number);
    if (record.done == bulletin_.id) {
      return;
    }
    if (const std::optional<Issue> issue = api_.find(number, context_.paced_http);
        issue && issue->is_open && !issue->is_locked) {
      comment(record, text, bulletin_.id);
    }
    record.done = bulletin_.id;
    ledger_.save(record);
  }

  // The same words on the same occasion are posted once, even if the reply to them was lost.
  void comment(IssueRecord& record, const std::string& text, std::string_view occasion = {}) {
    const AlertId episode = record.alerts.empty() ? AlertId{} : record.alerts.back();
    const std::string digest = short_digest(fmt::format("{} {} {}", static_cast<int64_t>(episode), occasion, text));
    const std::string mark = fmt::format("<!-- regressbot:comment {} -->", digest);
    if (record.comment == digest && !api_.comments_holding(record.number, mark, context_.paced_http).empty()) {
      return;
    }
    record.comment = digest;
    ledger_.save(record);
    api_.comment(record.number, fmt::format("{}\n\n{}", text, mark), context_.paced_http);
  }

  const GithubApi& api_;
  const FilingRules& rules_;
  const Bulletin& bulletin_;
  SendContext& context_;
  Ledger ledger_;
  IssueFinder finder_;
  IssueCreator creator_;
  std::set<int64_t> just_filed_;
  std::optional<std::string> refusal_;
};

}  // namespace

void keep_issues(const GithubApi& api, const FilingRules& rules, const Bulletin& bulletin, SendContext& context) {
  IssueKeeper keeper(api, rules, bulletin, context);
  if (bulletin.type == EventType::notice) {
    keeper.pass_on_notice();
  } else if (bulletin.type == EventType::reminder) {
    keeper.remind();
  } else if (bulletin.type == EventType::refresh) {
    keeper.refresh();
  } else if (bulletin.type == EventType::inherited) {
    keeper.close_inherited_issues();
  } else {
    keeper.tell_changes();
  }
}

}  // namespace regressbot::notifiers
