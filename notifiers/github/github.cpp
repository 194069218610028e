#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "forge/github/repository.h"
#include "notifiers/github/keeper.h"
#include "notifiers/github/ledger.h"
#include "notifiers/github/pull_request.h"
#include "notifiers/text/verdict_text.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

class Github final : public Notifier {
 public:
  explicit Github(const config::Table& table)
      : api_(table),
        rules_{.labels = table.texts("labels"), .assignees = table.texts("assignees")},
        pull_request_marker_(pull_request_marker(table)) {
    rules_.max_issues = table.integer("max_issues", 0, 100).value_or(rules_.max_issues);
    if (table.has("digest")) {
      table.fail("digest", "a digest goes to a chat, not to GitHub");
    }
  }

  // GitHub's secondary limits are 80 writes a minute and 500 an hour.
  WriteLimits write_limits() const override {
    return {.between_writes = std::chrono::seconds(1), .writes_per_hour = 500};
  }

  bool outlives_the_database() const override { return true; }
  bool shows_history() const override { return true; }

  void deliver(const Bulletin& bulletin, SendContext& context) const override {
    if (bulletin.pull_request) {
      tell_pull_request(api_, pull_request_marker_, *bulletin.pull_request, context.paced_http);
    } else {
      keep_issues(api_, rules_, bulletin, context);
    }
  }

  std::string try_out(SendContext& context) const override {
    const bool may_label = api_.check_access(context.paced_http);
    return fmt::format("{} takes issues{}; none was filed", api_.repo(),
                       may_label ? "" : ", but without push access GitHub drops labels and assignees");
  }

  // Someone has closed its issue, or was assigned to it by a person.
  bool is_taken(AlertId alert, SendContext& context) const override {
    const Ledger ledger(context.state, api_.repo());
    return std::ranges::any_of(ledger.issues_of(alert), [&](int64_t number) {
      const std::optional<Issue> issue = api_.find(number, context.paced_http);
      const std::vector<std::string> ours = ledger.record(number).assignees;
      return !issue || !issue->is_open || std::ranges::any_of(issue->assignees, [&](const std::string& assignee) {
        return std::ranges::find(ours, assignee) == ours.end();
      });
    });
  }

 private:
  GithubApi api_;
  FilingRules rules_;
  std::string pull_request_marker_;
};

std::string github_web_address(const config::Table& table) { return forge::GithubRepository(table).web_address(); }

}  // namespace

NotifierType github_type() {
  std::vector<std::string> keys = GithubApi::keys();
  keys.insert(keys.end(), {"labels", "assignees", "assign_owners", "max_issues", "pull_requests"});
  std::vector<Kind> kinds;
  std::ranges::copy_if(all_kinds, std::back_inserter(kinds),
                       [](Kind kind) -> bool { return traits_of(kind).gets_an_issue; });
  return {"github", keys, make_from_table<Github>, kinds, github_web_address};
}

}  // namespace regressbot::notifiers
