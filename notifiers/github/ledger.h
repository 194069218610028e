#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "notifiers/notifier.h"

namespace regressbot::notifiers {

// What is remembered of one issue.
struct IssueRecord {
  int64_t number = 0;
  std::string url;
  std::vector<AlertId> alerts;         // those that it tells of
  std::string earlier;                 // a link to the issue that it follows
  std::vector<std::string> assignees;  // assigned by the config, which does not count as taking the alert
  bool must_reopen = false;
  std::string comment;  // the digest of the last comment that was begun; it may or may not have arrived
  std::optional<TimePoint> fixed;
  std::string done;  // the digest of the last work that was finished on it, which a retry skips
};

// A request for a new issue that has had no answer.
struct UnansweredCreate {
  TimePoint at;
  std::string identity;  // as in its marker
  std::vector<AlertId> alerts;
  std::vector<std::string> assignees;
};

// Which issues of one repository tell of which alerts.
class Ledger {
 public:
  Ledger(NotifierState& state, const std::string& repo);

  IssueRecord record(int64_t number) const;
  void save(const IssueRecord& record);

  // An alert has several issues only where a fresh database joined what an earlier one kept apart.
  std::vector<int64_t> issues_of(AlertId alert) const;

  // Saves the record with those alerts added to it.
  void bind(IssueRecord record, std::span<const News> news);

  // The alert may then be given another issue.
  void unbind(int64_t number, AlertId alert);

  // The issue that last told of an alert with the same key.
  std::optional<int64_t> last_issue_like(const Alert& alert) const;

  // Whether an issue of its own was ever begun for the alert, which counts against the cap on every later try.
  bool was_filed(AlertId alert) const;
  void mark_filed(AlertId alert);

  std::optional<UnansweredCreate> unanswered_create() const;
  void set_unanswered_create(const std::optional<UnansweredCreate>& create);

  // When an unanswered create was last given up, while its issue may still appear as a duplicate.
  std::optional<TimePoint> gave_up_at() const;
  void set_gave_up_at(std::optional<TimePoint> time);

 private:
  std::string key(std::string_view kind, int64_t number) const;

  NotifierState& state_;
  std::string repo_;
};

}  // namespace regressbot::notifiers
