#include <algorithm>

#include <fmt/core.h>

#include "tests/daemon/deliver/issue_fixture.h"

namespace regressbot::testing {
namespace {

using namespace std::chrono_literals;

// The next create is answered with an error, and its issue stays out of sight until `show_issue`.
struct SlowCreateFixture : IssueFixture {
  SlowCreateFixture() {
    github.intercept([is_first = true](const Received& request, Answer& answer) mutable {
      if (request.method == "POST" && std::exchange(is_first, false)) {
        answer = {502, "Bad Gateway"};
      }
    });
    raise({"pays"});
    REQUIRE_FALSE(deliver(0s));
    github.change(1, [](GithubIssue& issue) { issue.is_pull_request = true; });
  }

  void show_issue() {
    github.change(1, [](GithubIssue& issue) { issue.is_pull_request = false; });
  }
};

}  // namespace

TEST_CASE_FIXTURE(SlowCreateFixture, "A create that got no answer is waited out, also by a daemon that has restarted") {
  clock.advance(4s);
  CHECK_FALSE(deliver(0s));
  show_issue();
  REQUIRE(deliver());
  CHECK(states() == "open");
  fix(AlertId{1});
  CHECK(states() == "closed");
}

TEST_CASE_FIXTURE(SlowCreateFixture, "An issue that appears after its create was given up is closed as a duplicate") {
  REQUIRE(deliver());
  show_issue();
  REQUIRE(states() == "open open");
  clock.advance(20s);
  REQUIRE(deliver());
  CHECK(states() == "closed open");
  CHECK(github.issue(1).body == "Duplicate of #2.");

  clock.advance(1h);
  REQUIRE(deliver());
  const size_t requests = github.requests().size();
  clock.advance(1h);
  REQUIRE(deliver());
  CHECK(github.requests().size() == requests);
}

TEST_CASE_FIXTURE(IssueFixture, "A colleague's copy of an issue is not closed as a duplicate") {
  file();
  GithubIssue copy = github.issue(1);
  copy.author = "dev-ann";
  github.add(copy);
  file({"ships"});
  CHECK(states() == "open open open");
}

TEST_CASE_FIXTURE(IssueFixture, "An issue that is refused as submitted too quickly is tried again a minute later") {
  raise({"pays"});
  github.fail({422, R"({"message": "Validation Failed", "errors": [{"code": "abuse"}]})"});
  CHECK_FALSE(deliver());
  CHECK(outbox().parked().empty());
  clock.advance(1min);
  CHECK(deliver());
  CHECK(states() == "open");
}

TEST_CASE_FIXTURE(IssueFixture, "A test that is fixed and breaks again while updates wait is told as back") {
  resolve(file());
  resolve(raise({"ships"}));
  raise({"pays"});
  REQUIRE(deliver());
  REQUIRE(states() == "open");
  CHECK(contains(github.issue(1).comments.back(), "This is back."));
  CHECK_FALSE(contains(github.issue(1).comments.back(), "Resolved"));
}

TEST_CASE_FIXTURE(IssueFixture, "A large update goes on from where an error stopped it") {
  configure(github.config() + "max_issues = 40\n");
  const std::vector<AlertId> ids = raise_each(numbered("test", 40));
  REQUIRE(deliver());
  for (const AlertId id : ids) {
    resolve(id);
  }
  const size_t before = github.requests().size();
  github.intercept([count = 0](const Received&, Answer& answer) mutable {
    if (++count % 10 == 0) {
      answer = {503, "Unavailable"};
    }
  });
  REQUIRE(deliver(5min));
  CHECK(github.requests().size() - before < 180);
  for (const GithubIssue& issue : github.issues()) {
    CHECK(issue.state == "closed");
    CHECK(issue.comments.size() == 1);
  }
}

TEST_CASE_FIXTURE(IssueFixture, "A summary of more alerts than its marker can name is filed once after a lost reply") {
  configure(github.config() + "max_issues = 0\n");
  raise_each(numbered("test", 2000));
  lose_reply(1);
  REQUIRE(deliver());
  CHECK(states() == "open");
}

TEST_CASE_FIXTURE(IssueFixture, "A tracker that fails is asked once in a round of reminders") {
  configure(github.config() + slack.webhook_config() + "remind = \"1h\"\n");
  raise_each(numbered("test", 4));
  REQUIRE(deliver());
  const size_t before = github.requests().size();
  github.fail({504, "Gateway Timeout"}, 100);
  clock.advance(2h);
  deliver(0s);
  CHECK(github.requests().size() - before == 1);
  CHECK(contains(slack.all_text(), "nobody has taken 4 alerts"));
}

}  // namespace regressbot::testing
