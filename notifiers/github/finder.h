#pragma once

#include <optional>
#include <string>
#include <vector>

#include "notifiers/github/api.h"
#include "notifiers/github/ledger.h"
#include "notifiers/github/marker.h"

namespace regressbot::notifiers {

// Where an alert that has no issue yet belongs.
struct Placement {
  enum class Action : uint8_t {
    file,    // a new issue, which follows `earlier` if there is one
    adopt,   // `issues` are about it already; any that is closed stays closed
    reopen,  // it is a relapse of the one in `issues`
  };

  Action action = Action::file;
  std::vector<Issue> issues;
  std::string earlier;
};

// Looks for our markers on GitHub, so that no lost reply, crash or lost database files an issue twice.
// It lists the repository's issues once, when first asked.
class IssueFinder {
 public:
  IssueFinder(const GithubApi& api, const Ledger& ledger, PacedHttp& paced_http)
      : api_(api), ledger_(ledger), paced_http_(paced_http) {}

  struct Marked {
    Issue issue;
    Marker marker;
  };

  struct Duplicate {
    int64_t number = 0;
    int64_t original = 0;
  };

  Placement place(const News& news);

  std::optional<Issue> issue_with_identity(const std::string& identity);

  // The open issues that only repeat another. `place` never gives one.
  const std::vector<Duplicate>& duplicates();

  bool has_listed() const { return marked_.has_value(); }
  TimePoint listed_at() const { return listed_at_; }

  // The open issues that an earlier database filed for resolved findings of `alert`, and for none of its open ones.
  std::vector<Marked> inherited_issues_ended_by(const Alert& alert);

 private:
  const std::vector<Marked>& marked_issues();
  void set_duplicates_aside(std::vector<Marked>& marked);
  bool is_ours(const Issue& issue);
  std::vector<Issue> open_issues_about(const Marker& wanted);
  std::optional<int64_t> last_closed_issue_about(const News& news, const Marker& wanted);
  Placement place_after(int64_t closed_number, const News& news, const Marker& wanted);

  const GithubApi& api_;
  const Ledger& ledger_;
  PacedHttp& paced_http_;
  std::optional<std::vector<Marked>> marked_;
  TimePoint listed_at_;
  std::vector<Duplicate> duplicates_;
  std::optional<std::string> login_;
};

}  // namespace regressbot::notifiers
