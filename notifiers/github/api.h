#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/table.h"
#include "core/json_fwd.h"
#include "forge/github/client.h"
#include "notifiers/paced_http.h"

namespace regressbot::notifiers {

struct Issue {
  int64_t number = 0;
  std::string url;
  std::string title;
  std::string body;
  bool is_open = true;
  bool is_locked = false;
  bool is_duplicate = false;  // it was closed as one
  std::optional<TimePoint> closed_at;
  std::vector<std::string> assignees;
  std::string author;
  bool author_is_insider = false;  // an app, or someone with a role in the repository
};

struct NewIssue {
  std::string title;
  std::string body;
  std::vector<std::string> labels;
  std::vector<std::string> assignees;
};

// Empty texts are left as they are.
struct IssueEdit {
  std::string title;
  std::string body;
  std::string state;
  std::string state_reason;
};

struct Comment {
  int64_t id = 0;
  std::string body;
  std::string author;
  bool author_is_an_app = false;
};

struct CommitStatus {
  std::string state;  // "success", "failure" or "pending"
  std::string context;
  std::string description;
  std::string url;
};

// GitHub may still do what it was asked.
class UnansweredError : public UnavailableError {
 public:
  using UnavailableError::UnavailableError;
};

// The issues and pull requests of one repository, reached with a token or as a GitHub App. Thread-safe. Throws as a
// Notifier does.
class GithubApi {
 public:
  explicit GithubApi(const config::Table& table);

  static std::vector<std::string> keys();

  const std::string& repo() const { return client_.repository().name(); }

  // Throws RefusedError unless the repository can be seen and has issues. False if labels would be dropped.
  bool check_access(PacedHttp& paced_http) const;

  // Whose token it is; empty for an app or a workflow, which may not ask.
  std::string login(PacedHttp& paced_http) const;

  // Nothing if it was moved or deleted.
  std::optional<Issue> find(int64_t number, PacedHttp& paced_http) const;

  // Every open issue and those closed since then, if their body holds `text`.
  std::vector<Issue> list_holding(std::string_view text, TimePoint closed_since, PacedHttp& paced_http) const;

  // Throws UnansweredError if the issue may yet appear.
  Issue create(const NewIssue& issue, PacedHttp& paced_http) const;

  void edit(int64_t number, const IssueEdit& edit, PacedHttp& paced_http) const;
  void comment(int64_t number, const std::string& body, PacedHttp& paced_http) const;
  std::vector<Comment> comments_holding(int64_t number, std::string_view text, PacedHttp& paced_http) const;
  void edit_comment(int64_t id, const std::string& body, PacedHttp& paced_http) const;

  // A commit that GitHub does not know is only logged.
  void set_status(const std::string& commit, const CommitStatus& status, PacedHttp& paced_http) const;

 private:
  std::string repo_url(std::string_view path = {}) const { return client_.repository().url(path); }
  HttpReply call(std::string_view method, const std::string& url, const Json& body, PacedHttp& paced_http) const;
  void for_each_item(const std::string& list_url, PacedHttp& paced_http,
                     const std::function<void(const Json&)>& visit) const;

  forge::GithubClient client_;
};

}  // namespace regressbot::notifiers
