#include "forge/github/client.h"

#include <deque>
#include <vector>

#include <fmt/core.h>

#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {
namespace {

// Answers with `replies`, in order, and makes no request.
struct ScriptedGithub {
  forge::GithubClient client_with(const std::string& keys) const {
    return forge::GithubClient(
        config::Table::parse("repo = 'acme/app'\napi = 'https://git.example/api/v3/'\n" + keys, folder / "bot.toml"));
  }

  forge::GithubClient app() const {
    REQUIRE(run_process({.arguments = {"openssl", "genrsa", "-out", folder / "app.pem", "2048"}}).status == 0);
    return client_with("app_id = 7\ninstallation_id = 8\nprivate_key_file = 'app.pem'");
  }

  HttpReply get(const forge::GithubClient& client, const std::string& url = "https://git.example/api/v3/user") {
    const auto send = [&](const HttpRequest& request) {
      requests.push_back(request);
      HttpReply reply = replies.at(0);
      replies.pop_front();
      return reply;
    };
    return client.call({.url = url}, send, clock.now());
  }

  std::string last_credentials() const { return header_value(requests.back().headers, "Authorization"); }

  Scratch folder;
  FakeClock clock;
  std::deque<HttpReply> replies;
  std::vector<HttpRequest> requests;
};

}  // namespace

TEST_CASE_FIXTURE(ScriptedGithub, "the token goes to the API and to no other server") {
  const forge::GithubClient client = client_with("token = 'ghp-secret'");
  replies.resize(3, {.status = 200});
  get(client, client.repository().url("/issues"));
  CHECK(requests.back().url == "https://git.example/api/v3/repos/acme/app/issues");
  CHECK(last_credentials() == "Bearer ghp-secret");
  get(client, "https://blobs.example/1");
  CHECK(requests.back().headers.empty());
  get(client_with(""));
  CHECK(last_credentials() == "");
}

TEST_CASE_FIXTURE(ScriptedGithub, "every rate limit asks for a wait, and a lack of permission for none") {
  const auto wait_after = [&](const HttpReply& reply) {
    replies = {reply};
    return requested_wait(get(client_with("")), clock.now());
  };
  CHECK(wait_after({.status = 403, .headers = {{"retry-after", "90"}}, .body = "rate limit"}) ==
        std::chrono::seconds(90));
  CHECK(wait_after({.status = 403, .body = "You have triggered an abuse detection mechanism"}) ==
        std::chrono::minutes(1));
  CHECK(wait_after({.status = 429}) == std::chrono::minutes(1));
  CHECK_FALSE(wait_after({.status = 403, .body = "Resource not accessible"}));
}

TEST_CASE_FIXTURE(ScriptedGithub, "an App keeps its token until shortly before that ends") {
  const forge::GithubClient client = app();
  const auto grant = [](int number) {
    return HttpReply{.status = 201, .body = fmt::format(R"({{"token":"ghs-granted-{}"}})", number)};
  };
  replies = {grant(1), {.status = 200}, {.status = 200}, grant(2), {.status = 200}};
  get(client);
  clock.advance(std::chrono::minutes(50));
  get(client);
  CHECK(last_credentials() == "Bearer ghs-granted-1");
  clock.advance(std::chrono::minutes(6));
  get(client);
  CHECK(last_credentials() == "Bearer ghs-granted-2");
}

TEST_CASE_FIXTURE(ScriptedGithub, "an App's failed sign-in does not pass for the answer to the request") {
  const forge::GithubClient client = app();
  replies = {{.status = 404, .body = "Not Found"}, {.status = 200, .body = "<html>Sign in</html>"}, {.status = 503}};
  const HttpReply refused = get(client);
  CHECK(refused.status == 401);
  CHECK_CONTAINS(refused.body, "HTTP 404: Not Found");
  CHECK(is_transient(get(client)));
  CHECK(is_transient(get(client)));
}

}  // namespace regressbot::testing
