// What is listed but disturbs nobody: renames, the stragglers of a known event, and what has long been the norm.

#include <fmt/core.h>

#include "core/json.h"
#include "tests/daemon/deliver/courier_fixture.h"

namespace regressbot::testing {
namespace {

struct QuietFixture : CourierFixture {
  // An alert that began so many days before the last of ten more runs. Nothing is queued.
  AlertId raise_in_the_past(const std::string& test, Kind kind, int days) {
    is_backlog = true;
    run_age = std::chrono::days(days);
    const AlertId id = raise({test}, kind);
    run_age = {};
    pass_runs(10);
    is_backlog = false;
    return id;
  }

  void summarize() {
    queue({.type = EventType::summary});
    REQUIRE(deliver());
  }

  // How many messages the chat has had once the test has joined the alert's first event.
  size_t posts_after_straggler(AlertId id, const std::string& test) {
    add_straggler(id, test);
    REQUIRE(deliver());
    return slack.posts().size();
  }

  AlertId announce(const Tests& tests, Kind kind = Kind::slower) {
    const AlertId id = raise(tests, kind);
    REQUIRE(deliver());
    return id;
  }

  std::string webhook_config() const {
    return fmt::format("[[notifier]]\ntype = 'webhook'\nurl = '{}'\n", program.url("/in"));
  }

  LoopbackServer program{[](const Received&) { return Answer{204}; }};
};

}  // namespace

TEST_CASE_FIXTURE(QuietFixture, "a rename goes to a webhook, and to a chat only if it asks") {
  SlackStandIn curious;
  configure(slack.webhook_config() + curious.webhook_config("curious") + "renames = true\n" + webhook_config() +
            webhook_config() + "name = 'incurious'\nrenames = false\n[[notifier]]\ntype = 'console'\n");
  resolve(raise({"parses"}, Kind::missing), Resolution::renamed);
  REQUIRE(deliver());
  CHECK(slack.posts().empty());
  CHECK(console.str().empty());
  CHECK_CONTAINS(curious.all_text(), "parses");
  CHECK(program.requests().size() == 1);
}

TEST_CASE_FIXTURE(QuietFixture, "a chat that heard of a missing test hears that it was only renamed") {
  configure(slack.webhook_config());
  resolve(announce({"parses"}, Kind::missing), Resolution::renamed);
  REQUIRE(deliver());
  CHECK(slack.posts().size() == 2);
}

TEST_CASE_FIXTURE(QuietFixture, "stragglers get a message each time that their alert has doubled") {
  configure(slack.webhook_config());
  for (const Kind kind : {Kind::slower, Kind::skipped, Kind::missing}) {
    const AlertId id = announce(numbered("first", 3), kind);
    std::vector<size_t> told_at;
    for (size_t size = 4; size <= 25; ++size) {
      if (const size_t before = slack.posts().size(); posts_after_straggler(id, std::to_string(size)) > before) {
        told_at.push_back(size);
      }
    }
    CHECK(told_at == std::vector<size_t>{6, 12, 24});
    CHECK_CONTAINS(slack.posts().back().text, "Worse: 24 tests");
  }
}

TEST_CASE_FIXTURE(QuietFixture, "every test that joins a failure is told") {
  configure(slack.webhook_config());
  CHECK(posts_after_straggler(announce(numbered("first", 5), Kind::failure), "late") == 2);
}

TEST_CASE_FIXTURE(QuietFixture, "a straggler is edited into the first message and the issue, and sent to a webhook") {
  configure(slack.bot_config() + github.config() + webhook_config());
  CHECK(posts_after_straggler(announce(numbered("first", 3)), "late") == 1);
  CHECK_CONTAINS(slack.posts().front().text, "`late`");
  CHECK_CONTAINS(github.issue(1).body, "`late`");
  CHECK(github.issue(1).comments.empty());
  REQUIRE(program.requests().size() == 2);
  const Json data = parse_json_or_null(program.requests().back().body).at("data");
  CHECK(json_text(data.at("alerts").at(0), "change") == "grew");
  CHECK_CONTAINS(json_text(data, "text"), "4 tests");
}

TEST_CASE_FIXTURE(QuietFixture, "a later event in the same alert is told once, without its own stragglers") {
  configure(slack.webhook_config() + github.config());
  const AlertId id = announce(numbered("first", 5));
  grow(id, "later");
  REQUIRE(deliver());
  CHECK_CONTAINS(slack.posts().back().text, "Worse: 6 tests");
  add_straggler(id, "as_late", 5);
  REQUIRE(deliver());
  CHECK(slack.posts().size() == 2);
  CHECK(github.issue(1).comments.size() == 1);
}

TEST_CASE_FIXTURE(QuietFixture, "a straggler does not ride along with other news, nor take it out of its thread") {
  configure(slack.bot_config());
  const AlertId slow = announce(numbered("first", 3));
  const AlertId broken = announce({"pays"}, Kind::failure);
  is_backlog = true;
  add_straggler(slow, "late");
  resolve(broken);
  is_backlog = false;
  queue({.changes = {{slow, Change::grew}, {broken, Change::resolved}}});
  REQUIRE(deliver());
  REQUIRE(slack.posts().size() == 3);
  CHECK_FALSE(contains(slack.posts()[2].text, "late"));
  CHECK(slack.posts()[2].thread == slack.posts()[1].stamp);
}

TEST_CASE_FIXTURE(QuietFixture, "a straggler is news where its alert is not known yet, and when its mute ends") {
  configure(slack.webhook_config() + "tests = ['db.*']");
  CHECK(posts_after_straggler(announce(numbered("net.", 5)), "db.pool") == 1);
  const AlertId id = announce(numbered("db.", 5));
  mute({.glob = "db.muted", .until = clock.now() + std::chrono::hours(1)});
  CHECK(posts_after_straggler(id, "db.muted") == 2);
  clock.advance(std::chrono::hours(2));
  REQUIRE(deliver());
  CHECK(slack.posts().size() == 3);
}

TEST_CASE_FIXTURE(QuietFixture, "an import files a recent step and an old failure, and only mentions an old step") {
  configure(slack.webhook_config() + github.config());
  raise_in_the_past("ancient", Kind::slower, 300);
  raise_in_the_past("recent", Kind::slower, 40);
  raise_in_the_past("broken", Kind::failure, 300);
  summarize();
  REQUIRE(github.issues().size() == 2);
  CHECK_CONTAINS(github.issue(1).title, "recent");
  CHECK_CONTAINS(github.issue(2).title, "broken");
  CHECK_CONTAINS(slack.all_text(), "1 older slow-down has been the norm for months");
  CHECK_CONTAINS(slack.all_text(), "`regressbot accept 1`");
  CHECK_FALSE(contains(slack.all_text(), "ancient"));
}

TEST_CASE_FIXTURE(QuietFixture, "nothing but a second step files an old slow-down") {
  configure(slack.webhook_config() + "remind = '1d'\n" + github.config() + "remind = '1d'\n");
  const AlertId id = raise_in_the_past("ancient", Kind::slower, 300);
  summarize();
  clock.advance(std::chrono::days(2));
  REQUIRE(deliver());
  posts_after_straggler(id, "late");
  resolve_one(id, "late");
  REQUIRE(deliver());
  note(id, "now skipped");
  summarize();
  CHECK(github.issues().empty());
  CHECK(slack.posts().size() == 1);
  grow(id, "ancient");
  REQUIRE(deliver());
  CHECK(github.issues().size() == 1);
  CHECK_CONTAINS(slack.posts().back().text, "Worse: ");
}

TEST_CASE_FIXTURE(QuietFixture, "a slow-down that was found as it happened is filed however long it was muted") {
  configure(github.config());
  mute({.glob = "sluggish", .until = clock.now() + std::chrono::days(90)});
  announce({"sluggish"});
  clock.advance(std::chrono::days(91));
  pass_runs(10);
  REQUIRE(deliver());
  CHECK(github.issues().size() == 1);
}

TEST_CASE_FIXTURE(QuietFixture, "a step that few runs have followed is no norm, however old") {
  configure(github.config());
  is_backlog = true;
  run_age = std::chrono::days(300);
  pass_runs(20);
  raise({"sluggish"}, Kind::slower);
  run_age = {};
  pass_runs(3);
  is_backlog = false;
  summarize();
  CHECK(github.issues().size() == 1);
}

TEST_CASE_FIXTURE(QuietFixture, "the digest offers to accept what has long been the norm, but no failure") {
  configure(slack.webhook_config() + "digest = '09:00'");
  for (const Kind kind : {Kind::slower, Kind::missing, Kind::skipped, Kind::failure}) {
    raise_in_the_past(std::string(to_string(kind)), kind, 100);
  }
  raise_in_the_past("recent", Kind::slower, 40);
  REQUIRE(deliver());
  std::string offered;
  for (const char id : std::string("12345")) {
    offered += contains(slack.all_text(), fmt::format("`regressbot accept {}`", id)) ? id : '-';
  }
  CHECK(offered == "123--");
}

}  // namespace regressbot::testing
