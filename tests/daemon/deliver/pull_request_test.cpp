// What pull requests are told, and what is said of the quarantine.
#include "daemon/judge/gate/quarantine.h"
#include "tests/daemon/deliver/courier_fixture.h"
#include "tests/daemon/judge/gate_fixture.h"
#include "tests/support/review_stand_in.h"

namespace regressbot::testing {
namespace {

struct ReviewFixture : CourierFixture {
  // The next run, of the commit with that number.
  void gate(int pull, int commit, Run run) {
    clock.advance(std::chrono::minutes(1));
    run.id = run.id.empty() ? std::to_string(++gated) : run.id;
    run.commit = GateFixture::commit_of(commit);
    run.branch = pull == 0 ? "main" : "topic";
    run.proposal.pull = pull;
    daemon::Gate(config, *database, clock).judge(config.sources.front(), std::move(run), {});
  }

  void take_main(const std::string& letters) {
    for (const char letter : letters) {
      gate(0, 1000 + gated, app_run(letter == 'F' ? Troubles{{7, time_out}} : Troubles()));
    }
  }

  ReviewStandIn forge;
  int gated = 0;
};

}  // namespace

TEST_CASE_FIXTURE(ReviewFixture, "a pull request has one comment, which is edited, and chat hears nothing of it") {
  bool is_github = true;
  SUBCASE("on GitHub") {}
  SUBCASE("on GitLab") { is_github = false; }
  configure((is_github ? forge.github_config() : forge.gitlab_config()) + slack.webhook_config());
  take_main("PPP");
  gate(5, 1, app_run({{3, "the total is wrong"}}));
  REQUIRE(deliver());
  CHECK_CONTAINS(forge.comments().at(0).body, "### 🔴 Blocked: 1 blocking");
  CHECK_CONTAINS(forge.comments().at(0).body, "**`t3` in `app`**");
  CHECK_CONTAINS(forge.comments().at(0).body, "the total is wrong");
  gate(5, 2, app_run());
  REQUIRE(deliver());
  REQUIRE(forge.comments().size() == 1);
  CHECK_CONTAINS(forge.comments()[0].body, "### ✅ Passed");
  CHECK(join(forge.statuses(), ", ") ==
        (is_github ? "0000001 regressbot/ci failure, 0000002 regressbot/ci success" : ""));
  CHECK(slack.posts().empty());
  CHECK(outbox().parked().empty());
}

TEST_CASE_FIXTURE(ReviewFixture, "a change that was always green gets one status for all its shards, and no comment") {
  configure(forge.github_config());
  take_main("PPP");
  for (const char* part : {"1", "2", "3"}) {
    Run run = app_run();
    run.id = "90";
    run.part = part;
    gate(5, 1, run);
    deliver();
  }
  CHECK(forge.comments().empty());
  CHECK(forge.statuses() == std::vector<std::string>{"0000001 regressbot/ci success"});
}

TEST_CASE_FIXTURE(ReviewFixture, "a lost reply makes no second comment, and a stranger's copy of ours is left alone") {
  SUBCASE("on GitHub") { configure(forge.github_config()); }
  SUBCASE("on GitLab") { configure(forge.gitlab_config()); }
  gate(4, 1, app_run({{3, "first"}}));
  deliver();
  const std::string copy = forge.comments().at(0).body;
  forge.add({5, copy, "mallory"});
  forge.intercept([](const Received& request, Answer& answer) {
    if (request.method == "POST" && !contains(request.path, "statuses")) {
      answer = {502, "Bad Gateway"};
    }
  });
  gate(5, 2, app_run({{3, "second"}}));
  CHECK(deliver());
  REQUIRE(forge.comments().size() == 3);
  CHECK(forge.comments()[1].body == copy);
  CHECK_CONTAINS(forge.comments()[2].body, "second");
}

TEST_CASE_FIXTURE(ReviewFixture, "the status is set even where the comment is refused") {
  configure(forge.github_config());
  forge.intercept([](const Received& request, Answer& answer) {
    answer = request.path.ends_with("/comments") ? Answer{403, R"({"message":"locked"})"} : answer;
  });
  gate(5, 1, app_run({{3, "the total is wrong"}}));
  deliver();
  CHECK(forge.statuses().size() == 1);
  CHECK(outbox().parked().size() == 1);
}

TEST_CASE_FIXTURE(ReviewFixture, "in a comment a report's text stays text, is redacted, and fits however long it is") {
  configure(forge.gitlab_config() + "redact = ['password=\\S+']");
  Troubles troubles;
  for (int test = 0; test < 300; ++test) {
    troubles[test] = "password=hunter2\n```\n/close\n@everyone " + std::string(3000, 'x');
  }
  Run run = app_run(troubles, 300);
  for (Case& record : run.report.targets[0].cases) {
    record.name += " @all <img src=x> `" + std::string(500, '*');
  }
  gate(5, 1, run);
  deliver();
  const std::string body = forge.comments().at(0).body;
  CHECK_CONTAINS(body, "````text\n[redacted]\n```\n /close\n");
  CHECK_CONTAINS(body, "`` t0 @all <img src=x> `**");
  CHECK_CONTAINS(body, "Blocked: 300 blocking");
  CHECK_CONTAINS(body, "and 268 more");
}

TEST_CASE_FIXTURE(ReviewFixture, "an issue says that its test is in quarantine, and who put it there") {
  configure(github.config());
  take_main("PPPPFPPPFPPPFPPFPPP");
  for (int commit = 1; commit <= 3; ++commit) {
    gate(0, commit, app_run({{3, "the total is wrong"}}));
  }
  deliver(std::chrono::minutes(5));
  const auto issue_about = [&](const std::string& title) {
    std::vector<GithubIssue> issues = github.issues();
    std::erase_if(issues, [&](const GithubIssue& issue) { return !issue.title.starts_with(title); });
    REQUIRE_MESSAGE(issues.size() == 1, github.issues().size());
    return issues.front();
  };
  CHECK_CONTAINS(issue_about("t7 is flaky").body, "In quarantine since");
  CHECK_FALSE(contains(issue_about("t3").body, "quarantine"));
  daemon::add_to_quarantine(*database, config.sources.front(), {"t3", "alice", "the lab moves", "1h"}, "", clock.now());
  deliver(std::chrono::minutes(5));
  CHECK_CONTAINS(issue_about("t3").body, "Put in quarantine by alice");
  CHECK(issue_about("t3").state == "open");
  clock.advance(std::chrono::hours(2));
  deliver(std::chrono::minutes(5));
  CHECK_FALSE(contains(issue_about("t3").body, "quarantine"));
}

TEST_CASE_FIXTURE(ReviewFixture, "the digest tells once who entered and left the quarantine, and who muted what") {
  configure(slack.webhook_config() + "digest = '09:00'");
  take_main("PPP");
  deliver();
  clock.advance(std::chrono::minutes(1));
  const auto next_digest = [&] {
    const size_t before = slack.posts().size();
    clock.advance(std::chrono::days(1));
    deliver();
    return slack.posts().size() == before ? "" : slack.posts().back().text;
  };
  daemon::add_to_quarantine(*database, config.sources.front(), {"t3", "alice", "the lab moves", "60h"}, "",
                            clock.now());
  CHECK_CONTAINS(next_digest(), "`t3 in ci`: Put in quarantine by alice");
  CHECK(next_digest().empty());
  gate(0, 1, app_run({{4, "the total is wrong"}}));
  mute({.alert = AlertId{1}, .until = clock.now() + std::chrono::days(3), .reason = "on it", .by = "bob"});
  const std::string digest = next_digest();
  CHECK_CONTAINS(digest, "the time that alice gave it ran out");
  CHECK_CONTAINS(digest, ", by bob: on it");
}

TEST_CASE_FIXTURE(ReviewFixture, "the message that closes an accepted alert says who accepted it") {
  configure(slack.webhook_config());
  take_main("PPPF");
  deliver();
  daemon::Judge(config, *database, clock).accept(AlertId{1}, "on purpose", "alice");
  deliver();
  CHECK_CONTAINS(slack.posts().back().text, "alice accepted it: on purpose");
}

}  // namespace regressbot::testing
