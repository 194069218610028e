// The destinations that programs read: the signed webhook, and a real Alertmanager.

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/json.h"
#include "tests/notifiers/samples.h"
#include "tests/support/loopback_server.h"
#include "tests/support/process.h"

namespace regressbot::testing {
namespace {

class RealAlertmanager {
 public:
  RealAlertmanager()
      : address_(fmt::format("127.0.0.1:{}", free_port())),
        process_(
            {.arguments = {"prometheus-alertmanager", "--config.file=am.yml", "--storage.path=data",
                           "--web.listen-address=" + address_, "--cluster.listen-address="},
             .folder = folder_.write("am.yml", "route: {receiver: none}\nreceivers: [{name: none}]\n").parent_path()}) {
    REQUIRE_MESSAGE(eventually([&] { return CurlHttp().send({.url = url() + "/-/ready"}).ok(); }), process_.err());
  }

  std::string url() const { return "http://" + address_; }
  Json firing() const { return parse_json_or_null(CurlHttp().send({.url = url() + "/api/v2/alerts"}).body); }

 private:
  Scratch folder_;
  std::string address_;
  Process process_;
};

}  // namespace

TEST_CASE("a webhook is signed as Standard Webhooks says, and keeps its id from try to try") {
  LoopbackServer server([](const Received&) { return Answer{204}; });
  const std::string key = "0123456789abcdef01234567";
  Sender sender(fmt::format("type = 'webhook'\nurl = '{}'\nsecret = 'whsec_{}'", server.url("/in"), to_base64(key)));
  for (const std::string timestamp : {"1796126400", "1796126460"}) {
    sender.send(failing("Dns.Retries"));
    const Received request = server.requests().back();
    CHECK(request.header("webhook-id") == "msg_1");
    CHECK(request.header("webhook-timestamp") == timestamp);
    CHECK(request.header("webhook-signature") ==
          "v1," + to_base64(hmac_sha256(key, "msg_1." + timestamp + "." + request.body)));
    sender.clock.advance(std::chrono::minutes(1));
  }
  const Json body = parse_json_or_null(server.requests().back().body);
  CHECK(json_text(body, "type") == "regressbot.changes");
  const Json& alert = body.at("data").at("alerts").at(0);
  CHECK(json_text(alert, "change") == "opened");
  CHECK(json_text(alert.at("findings").at(0), "test") == "Dns.Retries");
}

TEST_CASE("a real Alertmanager shows an alert as one while it grows, and ends it when it resolves") {
  const RealAlertmanager alertmanager;
  Sender sender(fmt::format("type = 'alertmanager'\nurl = '{}/'\nlabels = {{ team = 'net' }}", alertmanager.url()));
  sender.clock.jump(SystemClock().now() - std::chrono::minutes(2) - sender.clock.now());
  notifiers::News news = failing("Dns.\"Retries\"\xff\n");
  news.alert.opened_at = sender.clock.now();
  sender.send(news);
  news.alert.findings.insert(news.alert.findings.begin(), {.id = 2, .subject = {"", "other", "costlier"}});
  news.alert.findings.back().subject.test = "renamed";
  news.alert.title = "2 tests are failing";
  sender.send(news);
  const Json firing = alertmanager.firing();
  REQUIRE(firing.size() == 1);
  CHECK(json_text(firing[0]["labels"], "test") == "Dns.\"Retries\"\uFFFD ");
  CHECK(json_text(firing[0]["labels"], "team") == "net");
  CHECK(json_text(firing[0]["annotations"], "summary") == "2 tests are failing");
  CHECK(json_text(firing[0], "generatorURL") == "https://ci.example/42");

  sender.clock.advance(std::chrono::minutes(1));
  news.alert.resolved_at = sender.clock.now();
  sender.send(news);
  CHECK(alertmanager.firing().dump() == "[]");

  sender.send({.type = EventType::notice, .id = "1", .text = "Slack refused a message"});
  CHECK(json_text(alertmanager.firing().at(0)["labels"], "alertname") == "RegressbotNotice");
}

}  // namespace regressbot::testing
