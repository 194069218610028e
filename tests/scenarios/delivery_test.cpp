#include <csignal>
#include <random>
#include <thread>

#include <fmt/core.h>

#include "tests/scenarios/world.h"
#include "tests/support/github_stand_in.h"
#include "tests/support/slack_stand_in.h"

namespace regressbot::testing {
namespace {

struct DeliveryWorld : World {
  DeliveryWorld() {
    configure(push_source + slack.webhook_config() + github.config());
    ingest({}, 6);
  }

  // Starts `run --once` and kills it: half the time after a random wait, else just as GitHub has carried out a write
  // and before the reply. False if it finished first.
  bool run_and_kill(std::mt19937& random) {
    const bool at_a_write = random() % 2 == 0;
    const Duration wait(random() % 120);
    Process process(launch({"run", "--once"}));
    if (at_a_write) {
      github.intercept([id = process.id()](const Received& request, Answer&) {
        if (request.method != "GET") {
          kill(id, SIGKILL);
        }
      });
    } else {
      std::this_thread::sleep_for(wait);
      process.signal(SIGKILL);
    }
    const Ended ended = process.wait();
    github.intercept({});
    REQUIRE_MESSAGE((ended.status == 0 || ended.status == 128 + SIGKILL), ended.err);
    return ended.status != 0;
  }

  SlackStandIn slack;
  GithubStandIn github;
};

}  // namespace

TEST_CASE_FIXTURE(DeliveryWorld, "kill -9 during delivery loses no alert and doubles no issue or comment") {
  constexpr int breaks = 3;
  std::mt19937 random(7);
  SampleRun run;
  int kills = 0;
  const auto deliver_under_fire = [&] {
    while (run_and_kill(random)) {
      REQUIRE(++kills < 200);
    }
  };
  for (int test = 0; test < breaks; ++test) {
    run.failed.insert(test);
    ingest(run, 2);
    deliver_under_fire();
  }
  ingest({}, 2);
  deliver_under_fire();

  CHECK(kills >= breaks);
  REQUIRE(github.issues().size() == breaks);
  for (int test = 0; test < breaks; ++test) {
    const GithubIssue issue = github.issue(test + 1);
    CHECK(issue.title.starts_with(fmt::format("test{} is failing in ", test)));
    CHECK(issue.state == "closed");
    CHECK(issue.comments.size() == 1);
    CHECK_CONTAINS(slack.all_text(), fmt::format("🔴 *`test{}`", test));
    CHECK_CONTAINS(slack.all_text(), fmt::format("Resolved: `test{}`", test));
  }
}

TEST_CASE_FIXTURE(DeliveryWorld, "a test that keeps flipping costs a handful of messages, then silence") {
  const auto flip = [&](int times) {
    for (int time = 0; time < times; ++time) {
      for (const SampleRun& run : {SampleRun{.failed = {3}}, SampleRun{}, SampleRun{}}) {
        ingest(run);
        succeed({"run", "--once"});
      }
    }
    size_t notifications = slack.posts().size();
    for (const GithubIssue& issue : github.issues()) {
      notifications += 1 + issue.comments.size();
    }
    return notifications;
  };
  const size_t at_first = flip(4);
  CHECK(slack.posts().size() <= 5);
  CHECK(github.issues().size() <= 2);
  CHECK_CONTAINS(slack.all_text(), "is flaky");
  CHECK(flip(4) == at_first);
}

TEST_CASE_FIXTURE(DeliveryWorld, "a fresh database that never saw the break begin still closes its issue") {
  ingest({.failed = {3, 4}});
  succeed({"run", "--once"});
  for (const char* suffix : {"", "-wal", "-shm"}) {
    std::filesystem::remove(database().string() + suffix);
  }
  const auto state_after = [&](const SampleRun& run) {
    ingest(run, 2);
    succeed({"run", "--once"});
    REQUIRE(github.issues().size() == 1);
    return github.issue(1).state;
  };
  const size_t requests = github.requests().size();
  CHECK(state_after({.failed = {3, 4}}) == "open");
  CHECK(github.requests().size() == requests);
  CHECK(state_after({.failed = {4}}) == "open");
  CHECK(state_after({}) == "closed");
  CHECK(github.issue(1).comments.size() == 1);
}

TEST_CASE_FIXTURE(DeliveryWorld, "a refused message is listed by `outbox`, and sent again by `outbox --retry`") {
  slack.fail({404, "channel_not_found"});
  ingest({.failed = {3}}, 2);
  const Ended refused = call({"run", "--once"});
  CHECK(refused.status == 3);
  CHECK_CONTAINS(refused.err, "channel_not_found");
  CHECK_CONTAINS(succeed({"outbox"}), "channel_not_found");
  succeed({"outbox", "--retry", "chat"});
  succeed({"run", "--once"});
  CHECK_CONTAINS(slack.all_text(), "test3");
  for (const std::string_view secret : {SlackStandIn::secret, GithubStandIn::secret}) {
    CHECK_FALSE(contains(refused.err + contents_of(database()), secret));
  }
}

}  // namespace regressbot::testing
