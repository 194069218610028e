#include "core/pattern.h"
#include "tests/fetchers/ci/field_mask.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

std::string test_action(std::string_view status, std::string_view tests, int shard = 0) {
  return fmt::format(
      R"({{"id":{{"targetId":"//a:t"}},"statusAttributes":{{"status":"{}"}},"testAction":{{"shardNumber":{},"testSuite":{{"suiteName":"a/t","tests":[{}]}}}}}})",
      status, shard, tests);
}

std::string test_suite(std::string_view name, std::string_view tests) {
  return fmt::format(R"({{"testSuite":{{"tests":[{}],"suiteName":"{}"}}}})", tests, name);
}

std::string test_case(std::string_view name, bool fails = false, std::string_view more = "") {
  return fmt::format(R"({{"testCase":{{"caseName":"{}"{}{}}}}})", name, fails ? R"(,"failures":[{}])" : "", more);
}

struct ResultStore {
  struct Invocation {
    std::string status = "FAILED";
    std::string upload = "IMMUTABLE";
    std::string actions;  // as JSON, in place of the usual two
  };

  void set(int number, const Invocation& invocation) {
    const auto paused = server.pause();
    invocations[number] = invocation;
  }

  static std::string invocation_json(int number, const Invocation& invocation) {
    return fmt::format(
        R"({{"id":{{"invocationId":"id-{0}"}},"statusAttributes":{{"status":"{1}"}},"timing":{{"startTime":"2026-11-{0:02}T03:00:00.123456789Z"}},"properties":[{{"key":"user","value":"ci"}},{{"key":"sha","value":"c{0}"}}]}})",
        number, invocation.status);
  }

  static std::string action_json(std::string_view configuration, std::string_view failures) {
    return fmt::format(
        R"({{"id":{{"targetId":"//net:dns_test","configurationId":"{}","actionId":"a"}},"statusAttributes":{{"status":"{}"}},"testAction":{{"testSuite":{{"tests":[{{"testSuite":{{"tests":[{{"testCase":{{"className":"Dns","caseName":"Retries","result":"COMPLETED"{}}}}}]}}}}]}}}}}})",
        configuration, failures.empty() ? "PASSED" : "FAILED", failures);
  }

  // The first page of a search is empty, as a filtered one may be.
  Answer search(const Received& request) const {
    if (request.parameter("projectId") != "acme" ||
        request.parameter("query") != R"(invocation_attributes.labels:"nightly")") {
      return {.status = 400};
    }
    std::vector<std::string> listed;
    listed.reserve(invocations.size());
    for (const auto& [number, invocation] : invocations) {
      listed.push_back(invocation_json(number, invocation));
    }
    return {.body = request.parameter("pageToken") == "a+b="
                        ? fmt::format(R"({{"invocations":[{}]}})", join(listed, ","))
                        : R"({"nextPageToken":"a+b="})"};
  }

  Answer answer(const Received& request) {
    if (request.path == "/token") {
      const bool is_grant =
          Pattern(R"(^grant_type=urn%3A.*jwt-bearer&assertion=[\w-]+\.[\w-]+\.[\w-]+$)").found_in(request.body);
      return {.status = is_grant ? 200 : 400,
              .body = fmt::format(R"({{"access_token":"t{}","expires_in":3600}})", ++tokens)};
    }
    if (request.parameter("key") != "api-key-1" &&
        request.header("Authorization") != fmt::format("Bearer t{}", tokens.load())) {
      return {.status = 401,
              .body = R"({"error":{"code":401,"message":"Bad credentials","status":"UNAUTHENTICATED"}})"};
    }
    const int number = std::stoi(Pattern(R"(/id-(\d+))").capture(request.path).value_or("0"));
    if (request.path.ends_with("/downloadMetadata")) {
      return {.body = fmt::format(R"({{"uploadStatus":"{}"}})", invocations.at(number).upload)};
    }
    if (!contains(request.parameter("fields"), "next_page_token")) {
      return {.status = 400};
    }
    Answer whole = request.path == "/v2/invocations:search" ? search(request) : export_of(number, request);
    whole.body = masked(whole.body, request.parameter("fields"));
    return whole;
  }

  Answer export_of(int number, const Received& request) const {
    if (const Invocation& invocation = invocations.at(number); !invocation.actions.empty()) {
      return {.body = fmt::format(R"({{"invocation":{},"actions":[{}]}})", invocation_json(number, invocation),
                                  invocation.actions)};
    }
    return {
        .body =
            request.parameter("pageToken").empty()
                ? fmt::format(
                      R"({{"invocation":{},"configurations":[{{"id":{{"configurationId":"9f2c"}},"displayName":"cpu"}}],"actions":[{}],"nextPageToken":"2"}})",
                      invocation_json(number, invocations.at(number)), action_json("9f2c", ""))
                : fmt::format(R"({{"actions":[{}]}})",
                              action_json("gpu", invocations.at(number).status == "PASSED"
                                                     ? ""
                                                     : R"(,"failures":[{"failureMessage":"2 != 3"}])"))};
  }

  std::string settings(const std::string& login) const {
    return fmt::format(
        "type = 'resultstore'\nproject = 'acme'\nquery = 'invocation_attributes.labels:\"nightly\"'\n"
        "commit_property = 'sha'\napi = '{}'\n{}",
        server.url("/v2"), login);
  }

  std::map<int, Invocation, std::greater<>> invocations;
  std::atomic<int> tokens = 0;
  LoopbackServer server{[this](const Received& request) { return answer(request); }};
};

TEST_CASE_FIXTURE(ResultStore, "an invocation is read from all pages of its export, with configurations as variants") {
  set(1, {});
  Watcher watcher(settings("api_key = 'api-key-1'"));
  REQUIRE_MESSAGE(watcher.poll() == "id-1", watcher.error);
  CHECK(watcher.last_results() == "cpu:Dns.Retries=passed gpu:Dns.Retries=failed");
  CHECK(watcher.runs[0].report.targets.at(0).former_variant == "9f2c");
  CHECK_FALSE(watcher.runs[0].report.targets.at(1).former_variant);
  CHECK(watcher.runs[0].commit == "c1");
  CHECK(watcher.runs[0].time == parse_time("2026-11-01T03:00:00.123Z"));
  CHECK(watcher.runs[0].report.targets.at(0).url ==
        "https://source.cloud.google.com/results/invocations/id-1/targets/%2F%2Fnet:dns_test/tests");
  CHECK_FALSE(contains(watcher.cursor, "api-key-1"));
}

TEST_CASE_FIXTURE(ResultStore,
                  "only final invocations are taken, and one that the search left out is taken when it shows") {
  Watcher watcher(settings("api_key = 'api-key-1'"));
  watcher.poll();
  set(2, {.upload = "POST_PROCESSING"});
  set(3, {});
  set(4, {.status = "TESTING", .upload = "UPLOADING"});
  set(5, {.status = "CANCELLED", .actions = test_action("CANCELLED", "")});
  CHECK(watcher.poll() == "id-3");
  set(1, {});
  set(2, {});
  CHECK(watcher.poll() == "id-1 id-2");
}

TEST_CASE_FIXTURE(ResultStore,
                  "cases of one name in two suites stay apart, even in two shards, and others keep their names") {
  const std::string place = R"(,"properties":[{"key":"file","value":"login.cc"},{"key":"line","value":"12"}])";
  const std::string login = test_suite("Login", test_case("works", true, place) + "," + test_case("expires"));
  const std::string cart = test_suite("Shop", test_suite("Cart", test_case("works")));
  set(1, {.actions = test_action("FAILED", login) + "," + test_action("PASSED", cart, 1)});
  Watcher watcher(settings("api_key = 'api-key-1'"));
  REQUIRE_MESSAGE(watcher.poll() == "id-1", watcher.error);
  CHECK(watcher.last_results() == "Login.works=failed expires=passed Shop.Cart.works=passed");
  const std::vector<Case>& cases = watcher.runs[0].report.targets.at(0).cases;
  CHECK(cases[0].former_name == "works");
  CHECK(cases[0].file == "login.cc");
  CHECK(cases[0].line == 12);
  CHECK_FALSE(cases[1].former_name);
}

TEST_CASE_FIXTURE(ResultStore, "a retry follows its first try, and does not make good another repeat's failure") {
  set(1,
      {.actions = test_action("FAILED", join(std::vector{test_case("t", true),
                                                         test_case("t", false, R"(,"repeatNumber":1,"retryNumber":1)"),
                                                         test_case("t", true, R"(,"repeatNumber":1)")},
                                             ","))});
  Watcher watcher(settings("api_key = 'api-key-1'"));
  REQUIRE(watcher.poll() == "id-1");
  CHECK(watcher.last_results() == "t=failed t=passed t=failed");
  const std::vector<Case>& cases = watcher.runs[0].report.targets.at(0).cases;
  CHECK(cases[1].retry);
  CHECK_FALSE(cases[2].retry);
}

TEST_CASE_FIXTURE(ResultStore, "an invocation that was stopped is judged on the tests that ended") {
  const std::string tests = test_case("ran", true) + "," + test_case("never", false, R"(,"result":"CANCELLED")");
  set(1, {.status = "TIMED_OUT", .actions = test_action("CANCELLED", "")});
  set(2, {.status = "CANCELLED", .actions = test_action("CANCELLED", tests)});
  Watcher watcher(settings("api_key = 'api-key-1'"));
  REQUIRE(watcher.poll() == "id-1h! id-2h");
  CHECK(watcher.last_results() == "ran=failed");
  CHECK_FALSE(watcher.runs[1].report.complete);
}

TEST_CASE_FIXTURE(ResultStore, "a target that timed out after a failure has not listed all its tests") {
  set(1, {.actions = test_action("TIMED_OUT", test_case("ran", true))});
  Watcher watcher(settings("api_key = 'api-key-1'"));
  REQUIRE(watcher.poll() == "id-1");
  CHECK_FALSE(watcher.runs[0].report.targets.at(0).complete);
}

TEST_CASE_FIXTURE(ResultStore, "a service account's token is kept until it expires or is refused") {
  Watcher watcher(settings("credentials = 'account.json'"));
  watcher.folder.write("account.json", service_account_of(server.url("/token")));
  const auto fetcher = watcher.fetcher();
  set(1, {});
  CHECK(watcher.poll_with(*fetcher) == "id-1");
  CHECK(tokens == 1);
  watcher.clock.advance(std::chrono::minutes(56));
  watcher.poll_with(*fetcher);
  CHECK(tokens == 2);
  ++tokens;
  watcher.poll_with(*fetcher);
  CHECK(watcher.error == "");
  CHECK(tokens == 4);
}

TEST_CASE_FIXTURE(ResultStore, "a refused API key is not in the error") {
  Watcher watcher(settings("api_key = 'wrong-key'"));
  watcher.poll();
  CHECK_CONTAINS(watcher.error, "/v2/invocations:search: HTTP 401 (Bad credentials)");
  CHECK_FALSE(contains(watcher.error, "wrong-key"));
}

TEST_CASE_FIXTURE(ResultStore, "the program tells of a test that breaks in ResultStore, with a link to its page") {
  set(1, {.status = "PASSED"});
  const Watcher watcher(settings("api_key = 'api-key-1'"));
  CHECK(watcher.told_by_program() == "");
  set(2, {});
  const std::string told = watcher.told_by_program();
  CHECK_CONTAINS(told, "Dns.Retries is failing");
  CHECK_CONTAINS(told, "/invocations/id-2/targets/%2F%2Fnet:dns_test/tests");
}

}  // namespace
}  // namespace regressbot::testing
