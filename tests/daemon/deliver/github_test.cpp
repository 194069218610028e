#include <algorithm>

#include <fmt/core.h>

#include "tests/daemon/deliver/issue_fixture.h"
#include "tests/support/process.h"

namespace regressbot::testing {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(IssueFixture, "an issue holds the evidence, and says how to mute and tune") {
  file();
  const GithubIssue issue = github.issue(1);
  CHECK(issue.title == "pays is failing in app");
  for (const char* part : {"since run `2` (commit `c0ffee00`", "/acme/app/compare/c0ffee0001...c0ffee0002)", "`PPFPF`",
                           "connection refused", "Why: It failed after 12 passes.", "regressbot mute 1 --for 7d",
                           "[[override]]\nsource = \"ci\"\ntarget = \"app\"\ntest = \"pays\"\nfailure.confirm = 3"}) {
    CHECK_CONTAINS(issue.body, part);
  }
}

TEST_CASE_FIXTURE(IssueFixture, "an issue is edited in place, and gets comments only for real changes") {
  const AlertId id = file({"alpha", "beta"});
  resolve_one(id, "beta");
  deliver();
  CHECK_FALSE(contains(github.issue(1).body, "beta"));
  CHECK(github.issue(1).comments.empty());
  grow(id, "gamma");
  deliver();
  CHECK(github.issue(1).title == "3 tests are failing in app");
  note(id, "now skipped, which is not a fix");
  deliver();
  CHECK(states() == "open");
  fix(id);
  const GithubIssue issue = github.issue(1);
  REQUIRE(issue.comments.size() == 3);
  CHECK_CONTAINS(issue.comments[0], "gamma");
  CHECK_CONTAINS(issue.comments[1], "now skipped");
  CHECK_CONTAINS(issue.comments[2], "Recovered");
  CHECK(issue.state_reason == "completed");
}

TEST_CASE_FIXTURE(IssueFixture, "an issue's history follows the runs, without comments and within an hourly share") {
  judge_runs("PPPPF");
  judge_runs("FF");
  CHECK_CONTAINS(github.issue(1).body, "up to run `7`");
  CHECK_CONTAINS(github.issue(1).body, "`PPPPFFF`");
  const size_t requests = github.requests().size();
  deliver();
  CHECK(github.requests().size() == requests);
  for (int run = 8; run <= 40; ++run) {
    judge_runs("F");
  }
  CHECK_CONTAINS(github.issue(1).body, "up to run `36`");
  clock.advance(1h);
  deliver();
  CHECK_CONTAINS(github.issue(1).body, "up to run `40`");
  CHECK(github.issue(1).comments.empty());
  judge_runs("PP");
  CHECK(states() == "closed");
  CHECK_CONTAINS(github.issue(1).body, "FFPP`");
}

TEST_CASE_FIXTURE(IssueFixture, "a slow-down's issue shows the latest times") {
  judge_runs(std::string(20, 'P'));
  judge_runs("PPPPPP", false, 5);
  judge_runs("P", false, 5.25);
  CHECK_CONTAINS(github.issue(1).body, format_seconds(5) + ", " + format_seconds(5.25) + "\n");
}

TEST_CASE_FIXTURE(IssueFixture, "later runs do not touch an issue that") {
  judge_runs("PPPPF");
  SUBCASE("a person closed") { github.close(1); }
  SUBCASE("a person rewrote") {
    github.change(1, [](GithubIssue& issue) { issue.body = "DNS is down."; });
  }
  SUBCASE("is muted") { mute({.glob = "*", .until = clock.now() + 24h}); }
  const std::string body = github.issue(1).body;
  judge_runs("FF");
  CHECK(github.issue(1).body == body);
  CHECK(github.issues().size() == 1);
}

TEST_CASE_FIXTURE(IssueFixture,
                  "a fresh database closes an issue whose break and fix are both in the history it takes in") {
  judge_runs("PPPPF");
  lose_database();
  judge_runs("PPPPFPPP", true);
  CHECK(states() == "closed");
  CHECK_CONTAINS(github.issue(1).comments.at(0), "Resolved");
}

TEST_CASE_FIXTURE(IssueFixture, "a removed test closes its issue as removed") {
  fix(file(), Resolution::removed);
  CHECK(github.issue(1).state_reason == "not_planned");
  CHECK_CONTAINS(github.issue(1).comments.at(0), "removed");
}

TEST_CASE_FIXTURE(IssueFixture,
                  "by default only failures, flakes and slow-downs are filed, and only if they are still open") {
  raise({"quiet"}, Kind::skipped);
  resolve(raise({"brief"}));
  deliver();
  CHECK(states() == "");
}

TEST_CASE("a lost reply at any step of an issue's life doubles no issue and no comment") {
  for (int nth = 1; nth <= 7; ++nth) {
    CAPTURE(nth);
    IssueFixture fixture;
    fixture.lose_reply(nth);
    const AlertId id = fixture.file();
    fixture.grow(id, "more");
    fixture.deliver();
    fixture.fix(id);
    fixture.file();
    CHECK(fixture.states() == "open");
    CHECK(fixture.github.issue(1).comments.size() == 3);
  }
}

TEST_CASE_FIXTURE(IssueFixture,
                  "an issue whose reply was lost is closed even if the test recovers before the next try") {
  lose_reply(1);
  const AlertId id = raise({"pays"});
  CHECK_FALSE(deliver(0s));
  fix(id);
  CHECK(states() == "closed");
}

TEST_CASE_FIXTURE(IssueFixture,
                  "a fresh database adopts our open issue, whatever its title and however many came after") {
  file();
  github.change(1, [](GithubIssue& issue) { issue.title = "Checkout is broken"; });
  for (int i = 0; i < 250; ++i) {
    github.add({.title = "Something else", .author = "someone"});
  }
  SUBCASE("by the Link header") {}
  SUBCASE("behind a proxy that drops it") {
    github.intercept([](const Received&, Answer& answer) { answer.headers.clear(); });
  }
  lose_database();
  raise({"takes the first id"}, Kind::skipped);
  fix(file());
  CHECK(github.issues().size() == 251);
  CHECK(github.issue(1).state == "closed");
}

TEST_CASE_FIXTURE(IssueFixture, "a fresh database that groups the tests otherwise adopts their issues all the same") {
  SUBCASE("one group splits") {
    file({"alpha", "beta"});
    lose_database();
    const std::vector<AlertId> ids = raise_each({"alpha", "beta"});
    deliver();
    fix(ids[0]);
    CHECK(states() == "open");
    fix(ids[1]);
    CHECK(states() == "closed");
  }
  SUBCASE("two groups join") {
    file({"alpha"});
    file({"beta"});
    lose_database();
    fix(file({"alpha", "beta"}));
    CHECK(states() == "closed closed");
  }
}

TEST_CASE_FIXTURE(IssueFixture, "old runs read into a fresh database neither close nor reopen today's issues") {
  fix(file({"fixed"}));
  file({"broken"});
  lose_database();
  run_age = 24h;
  resolve(raise({"broken"}));
  file({"fixed"});
  CHECK(states() == "closed open");
}

TEST_CASE_FIXTURE(IssueFixture,
                  "a marker that a stranger copied, or that a pull request or an error quotes, is not ours") {
  file();
  const std::string body = github.issue(1).body;
  github.change(1, [](GithubIssue& issue) { issue.author = "stranger"; });
  github.add({.body = body, .is_pull_request = true});
  lose_database();
  error = body;
  file({"quoting"});
  file();
  CHECK(github.issues().size() == 4);
}

TEST_CASE_FIXTURE(IssueFixture, "a relapse within ten days reopens the issue") {
  fix(file({"alpha", "beta"}));
  clock.advance(9 * 24h);
  Tests relapse{"alpha", "beta"};
  SUBCASE("in the same database") {}
  SUBCASE("in a fresh one") { lose_database(); }
  SUBCASE("of half its tests") { relapse = {"beta"}; }
  const AlertId id = file(relapse);
  CHECK(states() == "open");
  CHECK_CONTAINS(github.issue(1).comments.back(), "This is back.");
  fix(id);
  CHECK(states() == "closed");
}

TEST_CASE_FIXTURE(IssueFixture, "a fix and a relapse that wait together leave the issue open") {
  const AlertId id = file();
  resolve(id);
  resolve(raise({"pays"}));
  const AlertId last = raise({"pays"});
  deliver();
  CHECK(states() == "open");
  fix(last);
  CHECK(states() == "closed");
}

TEST_CASE_FIXTURE(IssueFixture, "a relapse gets a new issue that links to the old one if that") {
  fix(file());
  SUBCASE("was fixed long ago") { clock.advance(11 * 24h); }
  SUBCASE("was fixed so long ago that it is no longer listed") { clock.advance(90 * 24h); }
  SUBCASE("is locked") {
    github.change(1, [](GithubIssue& issue) { issue.locked = true; });
  }
  SUBCASE("was moved") {
    github.change(1, [](GithubIssue& issue) { issue.gone_with = 301; });
  }
  SUBCASE("was deleted") {
    github.change(1, [](GithubIssue& issue) { issue.gone_with = 410; });
  }
  fix(file());
  CHECK(states() == "closed closed");
  CHECK_CONTAINS(github.issue(2).body, "This happened before: [#1](");
}

TEST_CASE_FIXTURE(IssueFixture, "people's title, words, labels and assignees are kept") {
  const AlertId id = file();
  github.change(1, [](GithubIssue& issue) {
    issue = {"Checkout is broken", "Seen on staging too.\n" + issue.body + "\nAda is on it.", {"p0"}, {"dev-ada"}};
  });
  grow(id, "refunds");
  deliver();
  fix(id);
  const GithubIssue issue = github.issue(1);
  CHECK(issue.title == "Checkout is broken");
  CHECK(issue.body.starts_with("Seen on staging too.\n<!-- regressbot "));
  CHECK(issue.body.ends_with("-->\nAda is on it."));
  CHECK_CONTAINS(issue.body, "refunds");
  CHECK(issue.labels == Tests{"p0"});
  CHECK(issue.assignees == Tests{"dev-ada"});
}

TEST_CASE_FIXTURE(IssueFixture, "an issue that a person closed stays closed for that episode, and no longer") {
  AlertId id = file();
  github.close(1);
  SUBCASE("as it grows") { grow(id, "more"); }
  SUBCASE("in a fresh database") {
    lose_database();
    run_age = 4min;
    id = raise({"pays"});
    run_age = {};
  }
  deliver();
  fix(id);
  CHECK(states() == "closed");
  CHECK(github.issue(1).comments.empty());
  file();
  CHECK(states() == "open");
}

TEST_CASE_FIXTURE(IssueFixture, "an issue that is locked or deleted while open troubles nobody") {
  const std::vector<AlertId> ids = raise_each({"locked", "deleted"});
  deliver();
  github.change(1, [](GithubIssue& issue) { issue.locked = true; });
  github.change(2, [](GithubIssue& issue) { issue.gone_with = 410; });
  fix(ids[0]);
  fix(ids[1]);
  CHECK(github.issue(1).state == "closed");
  CHECK(github.issues().size() == 2);
  CHECK(outbox().backlogs().empty());
}

TEST_CASE_FIXTURE(IssueFixture, "an alert that gets worse after its issue was moved or deleted gets one new issue") {
  const AlertId id = file();
  int status = 410;
  SUBCASE("deleted") {}
  SUBCASE("moved") { status = 301; }
  SUBCASE("and the reply is lost") { lose_reply(1); }
  github.change(1, [&](GithubIssue& issue) { issue.gone_with = status; });
  grow(id, "refunds");
  CHECK(deliver());
  REQUIRE(github.issues().size() == 2);
  CHECK_CONTAINS(github.issue(2).body, "refunds");
  CHECK_CONTAINS(github.issue(2).body, "This happened before: [#1](");
  fix(id);
  CHECK(github.issue(2).state == "closed");
}

TEST_CASE_FIXTURE(IssueFixture, "three hundred tests with one cause are one issue") {
  file(numbered(std::string(1000, 'x'), 300));
  CHECK(states() == "open");
}

TEST_CASE_FIXTURE(IssueFixture, "new issues are capped, and the rest share one that closes with the last of them") {
  SUBCASE("when all goes well") {}
  SUBCASE("when a reply is lost") { lose_reply(3); }
  SUBCASE("when the summary's reply is lost") { lose_reply(6); }
  const std::vector<AlertId> ids = raise_each(numbered("test", 8));
  const Duration start = clock.uptime();
  CHECK(deliver());
  CHECK(clock.uptime() - start >= 5s);
  REQUIRE(github.issues().size() == 6);
  CHECK(github.issue(6).title == "3 more regressions in ci");
  CHECK_CONTAINS(github.issue(6).body, "test007");
  fix(ids[5]);
  fix(ids[6]);
  CHECK(github.issue(6).state == "open");
  fix(ids[7]);
  CHECK(github.issue(6).state == "closed");
}

TEST_CASE_FIXTURE(IssueFixture,
                  "labels and assignees come from the notifier and overrides; a bad assignee costs no issue") {
  configure(github.config() +
            "labels = ['regression']\n[[override]]\ntest = 'net*'\nlabels = ['net']\nassignees = ['dev-ada']\n"
            "[[override]]\ntest = 'db*'\nassignees = ['left-the-team']");
  raise_each({"net.dns", "db.pool"});
  deliver();
  CHECK(github.issue(1).labels == Tests{"regression", "net"});
  CHECK(github.issue(1).assignees == Tests{"dev-ada"});
  CHECK(github.issue(2).labels == Tests{"regression"});
}

TEST_CASE_FIXTURE(IssueFixture, "one issue that GitHub refuses holds up no other") {
  const AlertId id = file();
  github.intercept([](const Received& request, Answer& answer) {
    if (request.method == "POST" && contains(request.body, "unwelcome")) {
      answer = {422, "Validation Failed"};
    }
  });
  const std::vector<AlertId> ids = raise_each({"unwelcome", "welcome"});
  CHECK_FALSE(deliver());
  CHECK(outbox().parked().size() == 1);
  fix(ids[1]);
  fix(id);
  CHECK(states() == "closed open closed");
}

TEST_CASE_FIXTURE(IssueFixture, "GitHub's rate limits are waited out") {
  raise({"pays"});
  Duration wait = 90s;
  const int64_t reset = (clock.now() + wait).time_since_epoch() / 1s;
  SUBCASE("primary") {
    github.fail({403, "{}", {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", std::to_string(reset)}}});
  }
  SUBCASE("secondary") { github.fail({403, "{}", {{"retry-after", "90"}}}); }
  SUBCASE("secondary, with no header") {
    github.fail({403, R"({"message":"You have exceeded a secondary rate limit"})"});
    wait = 60s;
  }
  const Duration start = clock.uptime();
  CHECK(deliver(10min));
  CHECK(clock.uptime() - start == wait);
  CHECK(states() == "open");
}

TEST_CASE_FIXTURE(IssueFixture, "a refusal by chat is told on the alert's issue, and one by GitHub in chat") {
  configure(slack.webhook_config() + github.config());
  slack.fail({410, "channel_is_archived"});
  raise({"pays"});
  CHECK_FALSE(deliver());
  CHECK_CONTAINS(github.issue(1).comments.at(0), "archived");
  github.fail({403, R"({"message":"Resource not accessible"})"});
  raise({"refunds"});
  CHECK_FALSE(deliver());
  CHECK_CONTAINS(slack.all_text(), "Resource not accessible");
  CHECK(states() == "open");
}

TEST_CASE_FIXTURE(IssueFixture,
                  "a GitHub App gets a token once, renews it when it is revoked, and knows its own issues") {
  REQUIRE(
      run_process({.arguments = {"openssl", "genrsa", "-traditional", "-out", folder / "app.pem", "2048"}}).status ==
      0);
  configure(fmt::format(
      "[[notifier]]\ntype = 'github'\nrepo = 'acme/app'\napi = '{}'\napp_id = 7\nprivate_key_file = 'app.pem'",
      github.api()));
  const auto tokens_given = [&] {
    return std::ranges::count_if(github.requests(),
                                 [](const Received& each) { return each.path.ends_with("/access_tokens"); });
  };
  daemon::Courier courier(config, http, clock, console);
  raise_each({"alpha", "beta"});
  CHECK(courier.deliver_all(0s));
  CHECK(tokens_given() == 1);
  github.revoke_app_token();
  lose_database();
  raise({"alpha"});
  CHECK(courier.deliver_all(0s));
  CHECK(tokens_given() == 2);
  CHECK(states() == "open open");
}

}  // namespace regressbot::testing
