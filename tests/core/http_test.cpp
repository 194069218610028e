#include "core/http.h"

#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"
#include "tests/support/loopback_server.h"

namespace regressbot::testing {

using namespace std::chrono_literals;

TEST_CASE("a header's value cannot start another header") {
  const LoopbackServer server(
      [](const Received&) { return Answer{.status = 302, .headers = {{"Location", "/next"}}}; });
  const HttpReply reply = CurlHttp().send(
      {.method = "POST", .url = server.url("/"), .headers = {{"X-Name", "a\r\nX-Other: b"}}, .body = "hi"});
  CHECK(reply.status == 302);
  REQUIRE(server.requests().size() == 1);
  CHECK(server.requests()[0].header("X-Other").empty());
  CHECK(server.requests()[0].body == "hi");
}

TEST_CASE("a reply has its own headers, trimmed and in order, and cannot have thousands") {
  const LoopbackServer server([](const Received& request) {
    return request.path == "/many" ? Answer{.headers = HttpHeaders(2000, {"X-Same", "a"})}
                                   : Answer{.headers = {{"X-Empty", ""}, {"X-Twice", " a: b "}, {"X-Twice", "c"}}};
  });
  CHECK(CurlHttp().send({.url = server.url("/many")}).status == 0);
  const HttpHeaders expected{
      {"Connection", "close"}, {"X-Empty", ""}, {"X-Twice", "a: b"}, {"X-Twice", "c"}, {"Content-Length", "0"}};
  CHECK((CurlHttp().send({.url = server.url("/")}).headers == expected));
}

TEST_CASE("a server that misbehaves gives a failure that names no more than its host") {
  for (const Fault fault : {Fault::hang, Fault::drip, Fault::reset, Fault::cut_off, Fault::endless}) {
    const LoopbackServer server([&](const Received&) { return Answer{.body = "half a body", .fault = fault}; });
    const HttpReply reply =
        CurlHttp().send({.url = server.url("/hooks/private"), .timeout = 300ms, .max_reply_bytes = 100'000});
    CHECK(is_transient(reply));
    CHECK(reply.failure.starts_with(server.url() + ": "));
    CHECK_FALSE(contains(reply.failure, "private"));
  }
}

TEST_CASE("a server can ask us to wait in three ways") {
  const auto wait = [](HttpHeaders headers) {
    return requested_wait({.headers = std::move(headers)}, FakeClock::start);
  };
  CHECK(wait({{"retry-after", "4"}}) == 4s);
  CHECK(wait({{"Retry-After", "Tue, 01 Dec 2026 12:01:00 GMT"}}) == 1min);
  CHECK(wait({{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", "1796126430"}}) == 30s);
  CHECK_FALSE(wait({{"x-ratelimit-remaining", "9"}, {"x-ratelimit-reset", "1796126430"}}));
}

}  // namespace regressbot::testing
