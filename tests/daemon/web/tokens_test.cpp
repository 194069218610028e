// Named tokens, and the routes of the gate and the quarantine.
#include <fmt/core.h>

#include "core/json.h"
#include "daemon/web/routes.h"
#include "tests/daemon/web/shop.h"
#include "tests/support/checks.h"

namespace regressbot::testing {
namespace {

std::string token_table(const std::string& name, const std::string& may, const std::string& more = "") {
  return fmt::format("[[web.tokens]]\nname = '{0}'\ntoken = 'secret-of-{0}'\nmay = [{1}]\n{2}\n", name, may, more);
}

HttpHeaders as_holder(const std::string& name) { return {{"Authorization", "Bearer secret-of-" + name}}; }

// Alert 1 is of "nightly", and alert 2 of "mobile".
struct TwoTeams {
  TwoTeams() {
    for (const std::string source : {"nightly", "mobile"}) {
      dashboard.post("/api/v1/sources/" + source + "/runs", junit_with(source + "_pays"), Dashboard::bearer());
      dashboard.post("/api/v1/sources/" + source + "/runs", junit_with(source + "_pays", "declined"),
                     Dashboard::bearer());
    }
  }

  Dashboard dashboard{{.web = "private = true",
                       .rest = token_table("ci", "'upload'", "sources = ['night*']") + token_table("viewer", "'read'") +
                               token_table("alice", "'read', 'triage'", "sources = ['nightly']") +
                               "[[source]]\nname = 'mobile'\ntype = 'push'"}};
};

std::string path_for(const web::Route& route, const std::string& source, const std::string& alert) {
  return replace_all(
      replace_all(replace_all(route.pattern, "sources/*", "sources/" + source), "alerts/*", "alerts/" + alert), "*",
      "1");
}

}  // namespace

TEST_CASE_FIXTURE(TwoTeams, "a token gets 403 on every route that its rights do not cover") {
  for (const web::Route& route : web::routes()) {
    const std::string path = path_for(route, "nightly", "1");
    CAPTURE(path);
    if (route.guard == web::Guard::reader) {
      CHECK(dashboard.get(path, as_holder("ci")).status == 403);
      CHECK(dashboard.get(path, as_holder("viewer")).status == 200);
    } else if (route.guard == web::Guard::bearer || route.guard == web::Guard::upload) {
      CHECK(dashboard.post(path, "", as_holder("viewer")).status == 403);
      CHECK(dashboard.post(path, "", as_holder(route.guard == web::Guard::upload ? "alice" : "ci")).status == 403);
    }
  }
  CHECK_CONTAINS(dashboard.post("/api/v1/alerts/1/accept", "", as_holder("ci")).body,
                 "The token 'ci' may not mute, accept");
  CHECK(dashboard.post("/sign-in", "token=secret-of-ci").status == 403);
}

TEST_CASE_FIXTURE(TwoTeams, "a token for some sources neither sees nor changes the others") {
  for (const web::Route& route : web::routes()) {
    const std::string path = path_for(route, "mobile", "2");
    CAPTURE(path);
    if (route.guard == web::Guard::reader) {
      const HttpReply reply = dashboard.get(path, as_holder("alice"));
      CHECK_FALSE(contains(reply.body, reply.status == 403 ? "mobile_pays" : "mobile"));
    } else if (route.guard == web::Guard::bearer) {
      CHECK(dashboard.post(path, "for=1d&reason=x&glob=*", as_holder("alice")).status == 403);
    }
  }
  CHECK(dashboard.post("/api/v1/sources/mobile/gate", junit_with("pays"), as_holder("ci")).status == 403);
  CHECK(parse_json_or_null(dashboard.get("/api/v1/alerts?limit=1", as_holder("alice")).body).at(0).at("source") ==
        "nightly");
  CHECK(parse_json_or_null(dashboard.get("/api/v1/overview", as_holder("alice")).body).at("paging").at("total") == 1);
}

TEST_CASE_FIXTURE(TwoTeams, "pages say who muted, accepted and quarantined") {
  const HttpHeaders session = cookie_from(dashboard.post("/sign-in", "token=secret-of-alice"));
  const std::string key =
      "&key=" + text_between(dashboard.get("/alerts/1", session).body, R"(name="key" value=")", "\"");
  CHECK(dashboard.post("/alerts/1/mute", "for=1d&reason=on+it" + key, session).status == 303);
  CHECK(dashboard.post("/sources/nightly/quarantine/add", "glob=*_pays&reason=%3Cb%3Elab" + key, session).status ==
        303);
  CHECK_CONTAINS(dashboard.get("/alerts/1", session).body, ", by alice: on it");
  CHECK_CONTAINS(dashboard.get("/alerts/1", session).body, "Put in quarantine by alice");
  CHECK_CONTAINS(dashboard.get("/sources/nightly/quarantine", session).body, ": &lt;b&gt;lab");
  const Json listed = parse_json_or_null(dashboard.get("/api/v1/sources/nightly/quarantine", session).body);
  CHECK(listed.at(0).at("test") == "nightly_pays");
  CHECK(listed.at(0).at("by") == "alice");
  CHECK(dashboard.post("/sources/nightly/quarantine/remove", "glob=nightly_pays" + key, session).status == 303);
  CHECK_CONTAINS(dashboard.get("/sources/nightly/quarantine", session).body, "Taken out of quarantine by alice");
  CHECK(dashboard.post("/alerts/1/accept", "reason=meant" + key, session).status == 303);
  CHECK_CONTAINS(dashboard.get("/alerts/1", session).body, "Accepted by alice");
}

TEST_CASE_FIXTURE(TwoTeams, "a browser that may only read has no buttons, and its forms are refused") {
  const HttpHeaders session = cookie_from(dashboard.post("/sign-in", "token=secret-of-viewer"));
  const std::string page = dashboard.get("/alerts/1", session).body;
  const std::string key = "key=" + text_between(page, R"(name="key" value=")", "\"");
  CHECK_FALSE(contains(page, "Why mute it?"));
  CHECK(dashboard.post("/alerts/1/accept", key, session).status == 403);
  CHECK(dashboard.post("/sign-out", key, session).status == 303);
}

TEST_CASE_FIXTURE(TwoTeams, "the gate takes a report as it is, with the pull request and the base in the query") {
  const auto ask = [&](const std::string& query, const std::string& error) {
    return parse_json_or_null(
        dashboard.post("/api/v1/sources/nightly/gate?" + query, junit_with("nightly_pays", error), as_holder("ci"))
            .body);
  };
  CHECK(ask("pr=7", "declined").at("excused").at(0).at("because") == "base");
  const Json blocked = ask("pr=7&base=abcdef0", "no such card");
  CHECK(blocked.at("passed") == false);
  CHECK(blocked.at("blocking").at(0).at("test") == "nightly_pays");
  CHECK(blocked.at("blocking").at(0).at("variant").is_null());
  CHECK(ask("pr=7&status=2", "").at("passed") == false);
  CHECK(ask("pr=seven", "").at("error") == "pr: 'seven' is not a number");
  CHECK_CONTAINS(json_text(ask("bsae=abc", ""), "error"), "did you mean 'base'?");
}

TEST_CASE("a wrong [[web.tokens]] table is refused with its line") {
  const auto fault = [](const std::string& toml) {
    return error_of([&] { web::check_settings(config::parse_config(toml, "bot.toml")); });
  };
  CHECK_CONTAINS(fault(token_table("ci", "'write'")), "bot.toml:4: web.tokens.may: 'write' is not a right");
  CHECK_CONTAINS(fault(token_table("ci", "")), "must list one or more of: upload, read, triage");
  CHECK_CONTAINS(fault(token_table("auto", "'read'")), "the bot itself");
  CHECK_CONTAINS(fault(token_table("ci", "'read'", "sources = []")), "leave it out");
  CHECK_CONTAINS(fault(token_table("ci", "'read'") + token_table("ci", "'upload'")), "is the same as that of 'ci'");
  CHECK(fault("[web]\nlisten = ':80'\n" + token_table("ci", "'upload'")).empty());
}

}  // namespace regressbot::testing
