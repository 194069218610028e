#include <fmt/core.h>

#include "daemon/web/http/access.h"
#include "tests/daemon/web/dashboard.h"
#include "tests/support/checks.h"
#include "tests/support/process.h"

namespace regressbot::testing {
namespace {

std::string fault_in_web_table(const std::string& lines) {
  return error_of([&] { web::check_settings(config::parse_config("[web]\n" + lines, "bot.toml")); });
}

TEST_CASE("loopback needs no token, and any other address does") {
  for (const char* address : {"127.0.0.1:8990", "127.1.2.3:80", "localhost:0", "[::1]:8990"}) {
    CHECK(fault_in_web_table(fmt::format("listen = '{}'", address)).empty());
  }
  for (const char* address : {"0.0.0.0:8990", ":8990", "[::]:8990", "192.0.2.7:80"}) {
    CHECK_CONTAINS(fault_in_web_table(fmt::format("listen = '{}'", address)), "is not a loopback address");
    CHECK(fault_in_web_table(fmt::format("listen = '{}'\ntoken = 'long-enough'", address)).empty());
  }
}

TEST_CASE("off loopback the dashboard is private, and answers to any host name") {
  const web::Settings settings =
      web::read_settings(config::parse_config("[web]\nlisten = ':80'\ntoken = 'long-enough'", "bot.toml"));
  const FakeClock clock;
  const web::Access access(settings, clock);
  CHECK_FALSE(access.reader_of({}).may(web::Right::read));
  CHECK(access.reader_of({.headers = {{"authorization", "bearer long-enough"}}}).may(web::Right::read));
  CHECK_NOTHROW(access.check_host({.headers = {{"Host", "bot.internal"}}}));
}

TEST_CASE("a wrong [web] table is refused with its line") {
  for (const char* address : {"8990", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:http", "ci.example:80", "::1:80"}) {
    CHECK_CONTAINS(fault_in_web_table(fmt::format("listen = '{}'", address)),
                   fmt::format("bot.toml:2: web.listen: '{}' is not an IP address and a port", address));
  }
  CHECK_CONTAINS(fault_in_web_table("private = true"), "bot.toml:2: web.private: needs a token");
  CHECK_CONTAINS(fault_in_web_table("listen = ':80'\ntoken = 'long-enough'\nprivate = false"), "only on a loopback");
}

TEST_CASE("a port in use is named, and is free again as soon as its server is gone") {
  Dashboard first;
  const std::string address = fmt::format("127.0.0.1:{}", first.port());
  const config::Config same = config::parse_config("[web]\nlisten = '" + address + "'", first.scratch / "bot.toml");
  const auto listen_again = [&] { const web::Server second(same, first.clock, {}); };
  CHECK_CONTAINS(error_of(listen_again), "web.listen: cannot listen on " + address + ": Address already in use");
  CHECK(first.get("/healthz").status == 200);
  first.server.reset();
  CHECK(error_of(listen_again).empty());
}

TEST_CASE("/healthz fails while a loop is stuck") {
  std::atomic<bool> is_stuck = false;
  Dashboard dashboard({.live = {.stuck_loops = [&] { return std::vector<std::string>(is_stuck ? 1 : 0, "poller"); }}});
  CHECK(dashboard.get("/healthz").body == "ok\n");
  is_stuck = true;
  const HttpReply reply = dashboard.get("/healthz");
  CHECK(reply.status == 503);
  CHECK(reply.body == "stuck: poller\n");
}

TEST_CASE("a client that stalls or drips is cut off, and delays nobody meanwhile") {
  Dashboard dashboard;
  const RawClient client(dashboard.port());
  std::string drip = "x";
  SUBCASE("saying nothing") { drip = ""; }
  SUBCASE("in the headers") { client.send("GET / HTTP/1.1\r\nHost: localhost\r\nX-Slow: "); }
  SUBCASE("in the body") { client.send("POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16000\r\n\r\n"); }
  CHECK(dashboard.get("/healthz").status == 200);
  CHECK_FALSE(client.has_ended());
  CHECK(eventually([&] {
    dashboard.clock.advance(std::chrono::seconds(1));
    return !client.send(drip) || client.has_ended();
  }));
}

TEST_CASE("stopping does not wait for clients") {
  Dashboard dashboard;
  const RawClient silent(dashboard.port());
  const RawClient refused(dashboard.port());
  refused.send("POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n");
  CHECK_CONTAINS(refused.status_line(), "413");
  dashboard.server.reset();  // the clock stands still, so this would otherwise never return
  CHECK(eventually([&] { return silent.has_ended(); }));
}

}  // namespace
}  // namespace regressbot::testing
