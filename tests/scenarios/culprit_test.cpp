// From an alert to its owners, its suspects and the commit that `bisect` finds.
#include <csignal>

#include <fmt/core.h>

#include "core/json.h"
#include "tests/scenarios/world.h"
#include "tests/support/github_stand_in.h"
#include "tests/support/repository.h"
#include "tests/support/slack_stand_in.h"

namespace regressbot::testing {
namespace {

// Three commits come between a good run and a bad one, and the second broke the cart.
struct ShopWorld : World {
  ShopWorld() {
    commits = {repo.commit("Founder", "Begin",
                           {{".github/CODEOWNERS", "* @acme/all\ntest_cart.py @acme/checkout @dev-ann\n"},
                            {"api/tests/test_cart.py", ""},
                            {"shop/cart.py", "right"}}),
               repo.commit("Dora", "Reword the guide", {{"README.md", ""}}),
               repo.commit("Chen", "Round the total <!channel> (#41)", {{"shop/cart.py", "wrong"}}),
               repo.commit("Mia", "Retry mail", {{"shop/mail.py", ""}})};
    set_up("checkout = 'repo'\n");
  }

  void set_up(const std::string& source_keys) const {
    configure(push_source + source_keys + github.config() + "assign_owners = true\n" +
              checkout.webhook_config("checkout") + "owners = ['@ACME/checkout']\n" + mail.webhook_config("mail") +
              "owners = ['@acme/mail']\n");
  }

  void report(size_t commit, const std::string& inside = "") {
    folder.write("junit.xml", fmt::format(R"(<testsuite name="pytest"><testcase classname="tests.test_cart" )"
                                          R"(name="test_total[big]">{}</testcase></testsuite>)",
                                          inside));
    ++runs;
    succeed({"ingest", "junit.xml", "--source", "ci", "--commit", commits.at(commit), "--url",
             fmt::format("https://ci.example/{}", runs)});
  }

  void break_the_cart(size_t bad = 3) {
    for (int run = 0; run < 14; ++run) {
      report(run < 12 ? 0 : bad,
             run < 12
                 ? ""
                 : "<failure message='the total is wrong'>shop/cart.py:12</failure><system-out>seed 4711</system-out>");
    }
    succeed({"run", "--once"});
  }

  Launch bisecting(const Words& options, const std::string& script) const {
    Launch bisect = launch({"bisect", "--good", commits.front(), "--bad", "main"});
    bisect.arguments.insert(bisect.arguments.end(), options.begin(), options.end());
    bisect.arguments.insert(bisect.arguments.end(), {"--", "sh", "-c", script});
    bisect.folder = repo.folder() / "shop";
    return bisect;
  }

  Repository repo{folder / "repo"};
  Words commits;
  GithubStandIn github;
  SlackStandIn checkout;
  SlackStandIn mail;
  int runs = 0;
};

}  // namespace

TEST_CASE_FIXTURE(ShopWorld, "an alert goes to its owners, with its suspects and the command that runs the test") {
  break_the_cart();
  CHECK(mail.posts().empty());
  CHECK_CONTAINS(checkout.all_text(), "Likeliest of 3 commits (changed shop/cart.py, which the error names)");
  CHECK_CONTAINS(checkout.all_text(), "`Round the total &lt;!channel&gt; (#41)`");
  CHECK_FALSE(contains(checkout.all_text(), "cc "));
  const GithubIssue issue = github.issue(1);
  CHECK(issue.assignees == Words{"dev-ann"});
  for (const char* part : {"pytest 'api/tests/test_cart.py::test_total[big]'", "/acme/app/pull/41", "seed 4711",
                           "https://ci.example/14", "regressbot accept 1 --server URL"}) {
    CHECK_CONTAINS(issue.body, part);
  }
  const Json alert = Json::parse(succeed({"alerts", "--json"})).at(0);
  CHECK(alert["owners"] == Json{"@acme/checkout", "@dev-ann"});
  CHECK(alert["suspects"][0]["commit"] == commits[2]);
  CHECK(alert["findings"][0]["file"] == "api/tests/test_cart.py");

  report(3, "<failure message='KeyError: there is no coupon'/>");
  succeed({"run", "--once"});
  CHECK_CONTAINS(github.issue(1).body, "The error now, in run `15`");
  CHECK_CONTAINS(github.issue(1).body, "there is no coupon");
}

TEST_CASE_FIXTURE(ShopWorld, "an override's owners win over CODEOWNERS, and one commit on both sides is said") {
  set_up("checkout = 'repo'\n[[override]]\ntest = '*total*'\nowners = ['@acme/mail']\n");
  break_the_cart(0);
  CHECK(checkout.posts().empty());
  CHECK_CONTAINS(mail.all_text(), "The code did not change");
}

TEST_CASE_FIXTURE(ShopWorld,
                  "each team is shown the suspect for its own tests, also for a module that does not import") {
  commits.back() = repo.commit("Founder", "Own mail",
                               {{".github/CODEOWNERS", "test_cart.py @acme/checkout\ntest_mail.py @acme/mail\n"},
                                {"api/tests/test_mail.py", ""}});
  const std::string good = commits.back();
  repo.commit("Chen", "Round again", {{"shop/cart.py", "worse"}});
  const std::string bad = repo.commit("Mia", "Import more", {{"shop/mail.py", "import nope"}});
  for (int run = 0; run < 14; ++run) {
    const bool is_bad = run >= 12;
    folder.write(
        "junit.xml",
        fmt::format(
            R"(<testsuite name="pytest"><testcase classname="tests.test_cart" name="test_a">{}</testcase>{}</testsuite>)",
            is_bad ? "<failure message='wrong'/>" : "",
            is_bad ? "<testcase classname='' name='tests.test_mail'><error message='collection failure'>"
                     "tests/test_mail.py:1\nE   ImportError: nope</error></testcase>"
                   : "<testcase classname='tests.test_mail' name='test_b'/>"));
    succeed({"ingest", "junit.xml", "--source", "ci", "--commit", is_bad ? bad : good});
  }
  succeed({"run", "--once"});
  CHECK_CONTAINS(checkout.all_text(), "Round again");
  CHECK_FALSE(contains(checkout.all_text(), "Import more"));
  CHECK_CONTAINS(mail.all_text(), "Import more");
  CHECK_CONTAINS(succeed({"alerts", "--json"}), R"("pytest api/tests/test_mail.py")");
}

TEST_CASE_FIXTURE(ShopWorld, "a look-up that fails loses no alert, and its issue gains the suspects later") {
  set_up("checkout = 'nowhere'\n");
  break_the_cart();
  CHECK(checkout.posts().size() == 1);
  CHECK_FALSE(contains(github.issue(1).body, "Chen"));
  set_up("checkout = 'repo'\n");
  succeed({"run", "--once"});
  CHECK_CONTAINS(github.issue(1).body, "Chen");
  CHECK(checkout.posts().size() == 1);
}

TEST_CASE_FIXTURE(ShopWorld, "bisecting an alert posts the answer to the alert, its issue and its chat") {
  break_the_cart();
  succeed({"mute", "1", "--for", "1d", "--reason", "looking into it"});
  CHECK_CONTAINS(succeed({"bisect", "1", "--", "grep", "-q", "right", "shop/cart.py"}), "Round the total");
  succeed({"run", "--once"});
  CHECK(Json::parse(succeed({"alerts", "--json"}))[0]["culprit"]["commit"] == commits[2]);
  CHECK_CONTAINS(github.issue(1).body, "Bisected");
  CHECK_CONTAINS(github.issue(1).comments.back(), commits[2].substr(0, 8));
  CHECK_CONTAINS(checkout.posts().back().text, commits[2].substr(0, 8));
  CHECK(mail.posts().empty());
}

TEST_CASE_FIXTURE(ShopWorld, "bisect goes on after Ctrl-C, and leaves the clone as it was") {
  const std::string script = fmt::format(
      "echo >> {0}/runs; [ $(wc -l < {0}/runs) != 3 ] || {{ touch {0}/hung; sleep 60; }}; grep -q right cart.py",
      folder.path().string());
  Process first(bisecting({}, script));
  REQUIRE(eventually([&] { return std::filesystem::exists(folder / "hung"); }));
  first.signal(SIGINT);
  CHECK_CONTAINS(first.wait().out, "Stopped after 2 runs");
  const Ended second = run_process(bisecting({"--json"}, script));
  CHECK_CONTAINS(second.err, "going on from 2 earlier runs");
  CHECK(Json::parse(second.out)["culprit"] == commits[2]);
  CHECK(repo.git({"status", "--porcelain", "--branch"}) == "## main");
  CHECK(count_occurrences(repo.git({"worktree", "list"}), "\n") == 0);
}

TEST_CASE_FIXTURE(ShopWorld, "bisect says why it names no commit") {
  const Ended unchanged = run_process(bisecting({}, "true"));
  CHECK(unchanged.status == 1);
  CHECK_CONTAINS(unchanged.out, "Nothing changed");
  const Ended broken = run_process(bisecting({}, "echo no database; false"));
  CHECK_CONTAINS(broken.out, "the test fails on all these commits");
  CHECK_CONTAINS(broken.err, "Its output ends: no database");
  const Ended skipped =
      run_process(bisecting({}, "grep -q right cart.py && exit; test -e mail.py || exit 125; exit 1"));
  CHECK(skipped.status == 1);
  CHECK_CONTAINS(skipped.out, "skipped commits leave it open");
  const Ended mistaken = run_process(bisecting({"--report", "junit.xml"}, "echo no such option"));
  CHECK(mistaken.status == 2);
  CHECK_CONTAINS(mistaken.err, "wrote no junit.xml. The command's output ends: no such option");
}

}  // namespace regressbot::testing
