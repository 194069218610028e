#include "tests/notifiers/samples.h"

namespace regressbot::testing {

notifiers::News failing(const std::string& test, const std::string& error) {
  const auto run = [](int number, const char* commit) {
    return std::make_shared<RunInfo>(RunInfo{.id = std::to_string(number),
                                             .time = FakeClock::start - std::chrono::hours(43 - number),
                                             .commit = commit,
                                             .url = "https://ci.example/" + std::to_string(number)});
  };
  Finding finding{.id = 1,
                  .subject = {"", "//net:dns_test", test},
                  .last_good_run = run(41, "1111111111"),
                  .first_run = run(42, "2222222222")};
  finding.raised_run = finding.first_run;
  finding.evidence.reason = "It failed after 41 passes.";
  finding.evidence.error = error;
  return {.alert = {.id = AlertId{3},
                    .source = "nightly",
                    .key = "key of " + test,
                    .title = test + " is failing",
                    .opened_at = FakeClock::start,
                    .findings = {finding}},
          .links = {.repository = "https://git.example/acme/app"}};
}

config::Notifier notifier_settings(const std::string& keys) {
  return config::parse_config("[[notifier]]\n" + keys, "regressbot.toml").notifiers.at(0);
}

void Sender::send(const notifiers::Bulletin& bulletin) {
  CurlHttp http;
  notifiers::PacedHttp paced_http(http, clock, notifier_->write_limits(), {});
  std::ostringstream console;
  notifiers::SendContext context{paced_http, *this, console, [](AlertId) { return std::nullopt; }};
  notifier_->deliver(bulletin, context);
}

}  // namespace regressbot::testing
