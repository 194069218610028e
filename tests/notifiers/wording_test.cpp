#include "notifiers/text/alert_text.h"
#include "notifiers/text/compose.h"
#include "notifiers/text/describe.h"
#include "notifiers/text/markup.h"
#include "tests/notifiers/samples.h"

namespace regressbot::testing {
namespace {

std::string text_of(const notifiers::News& news) {
  const std::vector sections{
      notifiers::describe({.turn = notifiers::Turn::standing, .alert = news.alert}, {.findings = 20})};
  return notifiers::render(sections, notifiers::plain_dialect()) + "\n";
}

}  // namespace

TEST_CASE("an alert leads with what broke, then since when, the error, why, and a link") {
  CHECK(text_of(failing("Dns.Retries", "\x1b[31mexpected 2\x1b[0m\r\n\n\tgot 3\n")) ==
        R"(🔴 Dns.Retries is failing
   In //net:dns_test of nightly, since run 42 (commit 22222222, 2026-12-01 11:00 UTC); last good in run 41.
   | expected 2
   |  got 3
   Why: It failed after 41 passes.
   First bad run: https://ci.example/42
)");
}

TEST_CASE("Markdown sets names as code") {
  const Alert alert = failing("a`b").alert;
  CHECK(notifiers::alerts_as_markdown({&alert, 1})
            .starts_with("🔴 **`` a`b `` is failing**\n\nIn `//net:dns_test` of `nightly`"));
  CHECK(notifiers::alerts_as_markdown({}) == "");
}

TEST_CASE("a slow-down gives the times before and after") {
  notifiers::News news = failing("Dns.Retries", "");
  news.alert.kind = Kind::slower;
  news.alert.findings[0].evidence.before_seconds = 3.5;
  news.alert.findings[0].evidence.after_seconds = 7.1;
  CHECK_CONTAINS(text_of(news), "3.5 s → 7.1 s (2.0×)");
}

TEST_CASE("a recovery says what is well again, and any other end says how it ended") {
  notifiers::News news = failing("Dns.Retries");
  news.alert.resolved_at = FakeClock::start;
  news.alert.findings[0].resolution = Resolution::removed;
  CHECK(text_of(news).starts_with("⚪ Closed: Dns.Retries is failing"));
  CHECK_CONTAINS(text_of(news), "Closed as removed");
  news.alert.findings.push_back({.subject = {"", "app", "Pays"}, .resolution = Resolution::recovered});
  CHECK(text_of(news).starts_with("✅ Resolved: Pays passes again\n"));
  news.alert.findings[0].resolution = Resolution::recovered;
  CHECK(text_of(news).starts_with("✅ Resolved: Dns.Retries and 1 other pass again\n"));
}

TEST_CASE("a long name keeps its end, where names differ") {
  CHECK_CONTAINS(text_of(failing(std::string(5000, 'x') + "/case17")), "x/case17 is failing");
}

TEST_CASE("a message that is too long drops details first, then counts what it leaves out") {
  const notifiers::Message message = notifiers::compose({.news = std::vector(30, failing("Dns.Retries"))});
  const auto fitted = [&](size_t size) {
    const std::string text =
        render(fit_message(message, room_for(notifiers::plain_dialect(), size)), notifiers::plain_dialect());
    CHECK(text.size() <= size);
    CHECK_CONTAINS(text, "expected 2, got 3");
    return text;
  };
  CHECK_FALSE(contains(fitted(3000), "more alerts"));
  CHECK(split(replace_all(fitted(3000), "https://", "\t"), '\t').size() > 30);
  CHECK_CONTAINS(fitted(900), "more alerts. regressbot alerts --all lists them.");
}

TEST_CASE("a link loses its credentials, and anything but a web address is no link") {
  CHECK(notifiers::Line().link("x", "javascript:alert(1)").empty());
  CHECK(notifiers::Line().link("x", "https://ada:pw@ci.example/a(1)|b?token=t").spans().at(0).url ==
        "https://ci.example/a%281%29%7Cb");
}

TEST_CASE("a wrong setting is refused with its line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"type = 'slak'", "slack"},
      {"type = 'slack'\nwebook = 'x'", "webhook"},
      {"type = 'slack'", "either `webhook`, or `token` and `channel`"},
      {"type = 'console'\nkinds = ['failed']", "'failed' is not a kind"},
      {"type = 'console'\ndigest = '9am'", "not a time of day"},
      {"type = 'console'\nredact = ['(']", "redact"},
      {"type = 'github'\ntoken = 't'\nrepo = 'https://git.example/a/b'", "owner/name"},
      {"type = 'github'\nrepo = 'a/b'\napp_id = 1\nprivate_key = 'not a key'", "private_key"},
      {"type = 'webhook'\nurl = 'https://a.example'\nsecret = 'not base64!'", "whsec_"},
      {"type = 'alertmanager'\nurl = 'https://a.example'\nlabels = { 'bad-name' = 'x' }", "letters, digits"}};
  for (const auto& each : cases) {
    const std::string error = error_of([&] {
      notifiers::read_audience(notifier_settings(each.first));
      notifiers::make_notifier(notifier_settings(each.first));
    });
    CHECK_CONTAINS(error, "regressbot.toml:");
    CHECK_CONTAINS(error, each.second);
  }
}

TEST_CASE("checking keys needs no environment variable") {
  CHECK_NOTHROW(
      notifiers::check_notifier_keys(notifier_settings("type = 'slack'\nwebhook = '${REGRESSBOT_TEST_UNSET}'")));
}

TEST_CASE("links to commits lead to the source's repository, or else to where its issues go") {
  const auto repository = [](const std::string& source_keys, const std::string& github_keys) {
    const std::string toml = "[[source]]\nname = 'ci'\ntype = 'push'\n" + source_keys +
                             "\n[[notifier]]\ntype = 'github'\nrepo = 'a/b'\n" + github_keys;
    return notifiers::repository_for(config::parse_config(toml, "regressbot.toml"), "ci");
  };
  CHECK(repository("", "") == "https://github.com/a/b");
  CHECK(repository("", "api = 'https://git.example/api/v3'") == "https://git.example/a/b");
  CHECK(repository("", "sources = ['other']") == "");
  CHECK(repository("repository = 'https://git.example/c/d'", "") == "https://git.example/c/d");
}

}  // namespace regressbot::testing
