#include <fmt/core.h>

#include "tests/scenarios/world.h"
#include "tests/support/github_stand_in.h"
#include "tests/support/slack_stand_in.h"

namespace regressbot::testing {
namespace {

// A team that has pointed regressbot at one result page, Slack and GitHub.
class Team {
 public:
  // Shows the next run on the page, and gives the exit status of one round of the bot.
  int publish(const SampleRun& run, const std::string& wait = "30s") {
    std::string rows;
    for (int test = 0; test < run.size; ++test) {
      const char* status = run.failed.contains(test) ? "Failed" : run.skipped.contains(test) ? "Suppressed" : "Passed";
      rows += fmt::format("{}\tDnsTest.test{}\tMay 4, 8:{:02} AM\t{:.3f}s\n", status, test, runs_,
                          run.seconds.contains(test) ? run.seconds.at(test) : 1.0);
    }
    ++runs_;
    {
      const auto paused = ci_.pause();
      page_ = fmt::format("Status\tTest\tStart time\tRun time\n{0}1 – {1} of {1}\n//net:dns_test Target status: {2}\n",
                          rows, run.size, run.failed.empty() ? "Passed" : "Failed");
    }
    const Ended ended = world.call({"run", "--once", "--wait", wait});
    CHECK_FALSE(contains(ended.out + ended.err, SlackStandIn::secret));
    CHECK_FALSE(contains(ended.out + ended.err, GithubStandIn::secret));
    return ended.status;
  }

  void publish_times(int times, const SampleRun& run) {
    for (int time = 0; time < times; ++time) {
      REQUIRE(publish(run) == 0);
    }
  }

 private:
  int runs_ = 0;
  std::string page_;
  LoopbackServer ci_{[this](const Received&) { return Answer{.body = page_}; }};

 public:
  SlackStandIn slack;
  GithubStandIn github;
  World world{fmt::format("[[source]]\nname = 'ci'\ntype = 'page'\nurls = ['{}']\n", ci_.url("/dns_test")) +
              slack.webhook_config() + github.config()};
};

}  // namespace

// The install tests run this suite on the installed program.
TEST_SUITE("main job") {
  TEST_CASE_FIXTURE(Team, "a break gets one message and one issue, which closes when the test is well") {
    publish_times(4, {});
    CHECK(slack.posts().empty());
    publish_times(2, {.failed = {3}});
    world.succeed({"run", "--once"});
    REQUIRE(slack.posts().size() == 1);
    REQUIRE(github.issues().size() == 1);
    CHECK_CONTAINS(slack.all_text(), "DnsTest.test3");
    CHECK_CONTAINS(github.issue(1).title, "DnsTest.test3");

    publish_times(2, {});
    CHECK(slack.posts().size() == 2);
    CHECK(github.issue(1).state == "closed");
    CHECK(world.open_findings().empty());
  }

  TEST_CASE_FIXTURE(Team, "a disabled or vanished test gets a message and no issue") {
    publish_times(6, {});
    publish_times(3, {.skipped = {2}, .size = 19});
    CHECK(world.open_findings() == Words{"missing DnsTest.test19", "skipped DnsTest.test2"});
    CHECK_CONTAINS(slack.all_text(), "DnsTest.test19");
    CHECK_CONTAINS(slack.all_text(), "DnsTest.test2");
    CHECK(github.issues().empty());
  }

  TEST_CASE_FIXTURE(Team, "a slow-down is told, and a spike is not") {
    publish_times(12, {});
    publish_times(1, {.seconds = {{5, 4}}});
    publish_times(3, {});
    CHECK(slack.posts().empty());
    publish_times(4, {.seconds = {{5, 3}}});
    CHECK(world.open_findings() == Words{"slower DnsTest.test5"});
    CHECK(slack.posts().size() == 1);
    CHECK(github.issues().size() == 1);
  }

  TEST_CASE_FIXTURE(Team, "a message waits while Slack is down, and holds up no issue") {
    publish_times(4, {});
    slack.fail({.status = 503}, 1000);
    CHECK(publish({.failed = {3}}, "1s") == 3);
    CHECK(eventually(
        [&] { return world.call({"run", "--once", "--wait", "1s"}).status == 3 && !github.issues().empty(); }));
    CHECK_CONTAINS(world.succeed({"outbox", "--json"}), R"("destination": "chat")");
    slack.mend();
    world.succeed({"run", "--once"});
    CHECK(slack.posts().size() == 1);
    CHECK(github.issues().size() == 1);
  }

  TEST_CASE_FIXTURE(Team, "a refused message is parked with the reason, and can be sent again") {
    publish_times(4, {});
    slack.fail({.status = 404, .body = "no_service"}, 1000);
    publish({.failed = {3}});
    const std::string listed = world.succeed({"outbox"});
    CHECK_CONTAINS(listed, "alert #1 opened");
    CHECK_CONTAINS(listed, "no_service");
    slack.mend();
    CHECK(world.call({"outbox", "--retry", "issues"}).status == 2);
    world.succeed({"outbox", "--retry", "chat"});
    world.succeed({"run", "--once"});
    CHECK_CONTAINS(slack.all_text(), "DnsTest.test3");
    CHECK_CONTAINS(world.succeed({"outbox"}), "Everything has been delivered");
  }

  TEST_CASE_FIXTURE(Team, "check makes no request, and check --send tries everything") {
    publish_times(1, {});
    const size_t requests = slack.request_count() + github.requests().size();
    world.succeed({"check"});
    CHECK(slack.request_count() + github.requests().size() == requests);
    CHECK_CONTAINS(world.succeed({"check", "--send"}), "20 tests");
    CHECK(slack.posts().size() == 1);
    CHECK(github.issues().empty());

    slack.fail({.status = 404, .body = "no_service"});
    const Ended refused = world.call({"check", "--send", "--json"});
    CHECK(refused.status == 3);
    CHECK(count_occurrences(refused.out, R"("ok": false)") == 1);
    CHECK_CONTAINS(refused.err, "no_service");
  }
}

}  // namespace regressbot::testing
