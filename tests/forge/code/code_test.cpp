#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/runners/test_names.h"
#include "forge/code/apis.h"
#include "forge/code/code_owners.h"
#include "forge/code/file_index.h"
#include "forge/code/git.h"
#include "forge/code/suspects.h"
#include "tests/support/checks.h"
#include "tests/support/loopback_server.h"
#include "tests/support/repository.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {
namespace {

std::string owners_in(std::string_view file, std::string_view path) {
  return join(forge::CodeOwners(file).owners_of(path), " ");
}

std::string subjects_of(const std::vector<Commit>& commits) {
  std::vector<std::string> subjects;
  std::ranges::transform(commits, std::back_inserter(subjects), &Commit::subject);
  return join(subjects, ", ");
}

}  // namespace

TEST_CASE("the last rule of CODEOWNERS that fits a path counts") {
  const char* file =
      "\xEF\xBB\xBF* @all\r\n*.js @js # inline\n/build/logs/ @logs\ndocs/* a@example.com\napps/ @apps\n"
      "**/tmp @tmp\n/apps/free\n/a\\ b/ @space\n";
  const std::map<std::string, std::string> owners{{"", "@all"},
                                                  {"x/y.js", "@js"},
                                                  {"build/logs/a/b", "@logs"},
                                                  {"x/build/logs/a", "@all"},
                                                  {"docs/a.md", "a@example.com"},
                                                  {"docs/deep/a.md", "@all"},
                                                  {"x/apps/a.js", "@apps"},
                                                  {"x/tmp/a", "@tmp"},
                                                  {"apps/free/a", ""},
                                                  {"a b/c", "@space"}};
  for (const auto& entry : owners) {
    CHECK_MESSAGE(owners_in(file, entry.first) == entry.second, entry.first);
  }
}

TEST_CASE("each of GitLab's sections adds its owners") {
  const char* file = "* @all\n[Backend][2] @backend\n*.py\n!gen/**\n^[Tests]\ntests/ @qa\n[backend]\ntests/db/ @dba\n";
  CHECK(owners_in(file, "tests/a.py") == "@all @backend @qa");
  CHECK(owners_in(file, "tests/db/a.py") == "@all @dba @qa");
  CHECK(owners_in(file, "gen/a.py") == "@all");
}

TEST_CASE("a test's file follows from its module, class, package or label") {
  const forge::FileIndex files({"api/tests/test_cart.py", "core/pom.xml", "core/src/test/java/shop/CartTest.java",
                                "go/shop/cart/cart_test.go", "go/shop/cart/sync_test.go", "net/BUILD",
                                "net/dns_test.cc", "src/cart/mod.rs", "web/cart.test.js", "a/test_twin.py",
                                "b/test_twin.py"});
  const auto file_of = [&](const std::string& target, const std::string& test, const Evidence& evidence = {}) {
    return files.find(file_guesses({.subject = {"", target, test}, .evidence = evidence}));
  };
  CHECK(file_of("pytest", "tests.test_cart.TestTotal.test_big[1.5]") == "api/tests/test_cart.py");
  CHECK(file_of("shop.CartTest", "shop.CartTest$Inner.adds") == "core/src/test/java/shop/CartTest.java");
  CHECK(file_of("example.com/shop/cart", "TestSyncs", {.error = "sync_test.go:12: no"}) == "go/shop/cart/sync_test.go");
  CHECK(file_of("//net:dns_test", "Dns.Retries") == "net/dns_test.cc");
  CHECK(file_of("//net:all_test", "Dns.Retries") == "net/BUILD");
  CHECK(file_of("shop", "cart::tests::adds") == "src/cart/mod.rs");
  CHECK(file_of("cart", "adds", {.file = R"(D:\ci\web\cart.test.js)"}) == "web/cart.test.js");
  CHECK(file_of("pytest", "test_twin.test_x").empty());
  CHECK(files.runner_of("core/src/test/java/shop/CartTest.java") == Runner::maven);
}

TEST_CASE("suspects are ranked by what they touched, with the pull request that merged them") {
  const Scratch folder;
  const Repository repo(folder / "repo");
  const std::string good = repo.commit("Ann", "Begin", {});
  repo.git({"checkout", "--quiet", "-b", "topic"});
  repo.commit("Zoë", "named\n\nA body.", {{"shop/größe.py", "1"}});
  repo.git({"checkout", "--quiet", "main"});
  repo.commit("Ann", "tested (#7)", {{"shop/cart.py", "1"}});
  repo.commit("Ann", "other", {{"mail/größe.py", "1"}});
  repo.commit("Ann", "docs", {{"README.md", "1"}});
  repo.git({"merge", "--quiet", "--no-ff", "topic", "-m", "Merge pull request #12 from zoe/topic"});
  forge::CommitLog log = forge::GitClone(repo.folder(), {}).log(good, "main");
  forge::find_pull_requests(log.commits);
  const std::vector<Commit> suspects =
      forge::rank_suspects(log.commits, {{"tests/test_cart.py"}, "/ci/shop/größe.py:12: in total"});
  REQUIRE(subjects_of(suspects) == "named, tested (#7), other, docs");
  CHECK(suspects[0].author == "Zoë");
  CHECK(suspects[0].reason == "changed shop/größe.py, which the error names");
  CHECK(suspects[0].pull_request == 12);
  CHECK(suspects[1].pull_request == 7);
  CHECK(suspects[2].pull_request == 0);
}

TEST_CASE("a clone fetches the commits that it lacks, also if it is shallow") {
  const Scratch folder;
  const Repository origin(folder / "origin");
  const std::string good = origin.commit("Ann", "one", {{"a", "1"}});
  origin.commit("Ann", "two", {{"a", "2"}});
  origin.commit("Ann", "three", {{"a", "3"}});
  origin.git({"clone", "--quiet", "--depth=1", "file://" + origin.folder().string(), folder / "clone"});
  const std::string bad = origin.commit("Ann", "four", {{"a", "4"}});
  forge::GitClone clone(folder / "clone", {});
  CHECK(clone.log(good, bad).commits.size() == 3);
  CHECK(clone.read_file(bad, "a") == "4");
  CHECK(contents_of(folder / "clone/a") == "3");
  CHECK_THROWS_AS(clone.resolve("--output=x"), forge::UnknownRevision);
}

TEST_CASE("commits and files are read from the APIs of GitHub and GitLab") {
  const std::string owners = fmt::format(R"({{"content": "{}\n"}})", to_base64("* @all\n"));
  const std::map<std::string, std::string> pages{
      {"/repos/acme/app/compare/a...c", R"({"total_commits": 2, "commits": [
          {"sha": "b", "commit": {"message": "one\n\nmore", "author": {"name": "Ann"}}, "parents": [{"sha": "a"}]},
          {"sha": "c", "commit": {"message": "two", "author": {"name": "Bob"}}, "parents": [{"sha": "b"}]}]})"},
      {"/repos/acme/app/commits/b", R"({"files": [{"filename": "cart.py"}]})"},
      {"/repos/acme/app/commits/b/pulls", R"([{"number": 5}])"},
      {"/repos/acme/app/contents/CODEOWNERS", owners},
      {"/projects/7/repository/compare", R"({"commits": [
          {"id": "b", "message": "one\n\nmore", "author_name": "Ann", "parent_ids": ["a"]},
          {"id": "c", "message": "two", "author_name": "Bob", "parent_ids": ["b"]}]})"},
      {"/projects/7/repository/commits/b/diff", R"([{"new_path": "cart.py"}])"},
      {"/projects/7/repository/commits/b/merge_requests", R"([{"iid": 5}])"},
      {"/projects/7/repository/files/CODEOWNERS", owners}};
  const LoopbackServer server([&](const Received& request) {
    return pages.contains(request.path) ? Answer{200, pages.at(request.path)} : Answer{404, "{}"};
  });
  const config::Table table =
      config::Table::parse(fmt::format("repo = 'acme/app'\nproject = 7\napi = '{}'", server.url()), "regressbot.toml");
  CurlHttp http;
  const SystemClock clock;
  for (const auto open : {forge::github_code, forge::gitlab_code}) {
    const std::unique_ptr<forge::CodeHost> host = open(table, http, clock, {});
    CHECK(subjects_of(forge::rank_suspects(host->log("a", "c").commits, {{"test_cart.py"}, ""})) == "one, two");
    CHECK(host->pull_request_of("b") == 5);
    CHECK(host->read_file("c", "CODEOWNERS") == "* @all\n");
    CHECK_FALSE(host->read_file("c", "docs/CODEOWNERS"));
  }
}

}  // namespace regressbot::testing
