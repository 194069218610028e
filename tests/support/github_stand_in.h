#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "core/clock.h"
#include "tests/support/loopback_server.h"

namespace regressbot::testing {

struct GithubIssue {
  std::string title;
  std::string body;
  std::vector<std::string> labels;
  std::vector<std::string> assignees;
  std::string author = "regressbot";
  std::string state = "open";
  std::string state_reason;
  TimePoint closed_at;
  bool locked = false;
  bool is_pull_request = false;
  int gone_with = 0;  // the status that it is answered with: 301 if moved, 410 if deleted
  std::vector<std::string> comments;
};

// The issues of the repository acme/app on loopback, laid out as on GitHub Enterprise Server, with GitHub's limits,
// paging and App tokens. Nobody may be assigned but those whose names start with "dev". The repository has no code:
// requests for that get 404, meet no fault and are not listed.
class GithubStandIn {
 public:
  static constexpr std::string_view secret = "github-secret-77c1d04b";

  GithubStandIn() : GithubStandIn(system_clock_) {}
  explicit GithubStandIn(const Clock& clock);

  // A [[notifier]] table that files here. More keys may follow it.
  std::string config(std::string_view name = "issues") const;
  std::string api() const { return server_.url("/api/v3"); }

  // Issue number n is at n - 1.
  std::vector<GithubIssue> issues() const;
  GithubIssue issue(size_t number) const { return issues().at(number - 1); }
  std::vector<Received> requests() const;

  // As a person would.
  void add(const GithubIssue& issue);
  void change(size_t number, const std::function<void(GithubIssue&)>& change);
  void close(size_t number);

  // Gives this answer to the next `times` requests, doing nothing. `mend` ends that early.
  void fail(const Answer& answer, size_t times = 1);
  void mend();

  // Sees each request once it has been carried out, and may change the answer, as when a reply is lost.
  void intercept(std::function<void(const Received&, Answer&)> interceptor);

  void revoke_app_token();

 private:
  Answer serve(const Received& request);
  Answer route(const Received& request);
  Answer list(const Received& request) const;
  Answer create(const Received& request);
  Answer serve_issue(const Received& request, size_t number);
  std::string as_json(size_t number) const;

  SystemClock system_clock_;
  const Clock& clock_;
  std::vector<GithubIssue> issues_;
  std::deque<Answer> faults_;
  std::function<void(const Received&, Answer&)> interceptor_;
  std::string app_token_;
  LoopbackServer server_;
};

}  // namespace regressbot::testing
