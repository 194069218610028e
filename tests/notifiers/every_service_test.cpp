// What every destination must do, whatever its wire format.

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <rapidcheck.h>

#include "core/json.h"
#include "core/utf8.h"
#include "tests/notifiers/samples.h"
#include "tests/support/loopback_server.h"

namespace regressbot::testing {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view service_secret = "s3cret-0f3a-9b7e-41d2";

// What CommonMark leaves outside code spans and fences, which is where a mention or a link would be live.
std::string outside_code(std::string_view markdown) {
  std::string live;
  const auto run_at = [&](size_t at) { return std::min(markdown.find_first_not_of('`', at), markdown.size()) - at; };
  for (size_t at = 0; at < markdown.size();) {
    const size_t run = run_at(at);
    size_t end = markdown.find('`', at + run);
    while (run > 0 && end != std::string_view::npos && run_at(end) != run) {
      end = markdown.find('`', end + run_at(end));
    }
    if (run > 0 && end != std::string_view::npos) {
      at = end + run;
    } else {
      const size_t size = markdown[at] == '\\' ? 2 : std::max<size_t>(run, 1);
      live += markdown.substr(at, size);
      at += size;
    }
  }
  return live;
}

bool pings_in_markdown(std::string_view markdown) {
  static const Pattern live(R"(@\w|#\d|(^|[^\\])<(!channel|img)|(^|[^\\])\[x\]\()");
  static const Pattern address(R"(\]\(https://[^)\s]*\))");
  return live.found_in(address.replace_all(outside_code(markdown), ""));
}

bool has_raw_angles(const std::string& text) { return Pattern("<(!channel|@U1|users/all|img|at>)").found_in(text); }

size_t length_at(const Json& body, const char* pointer) {
  return count_characters(body.at(Json::json_pointer(pointer)).get<std::string>());
}

bool fits_slack(const Json& body) {
  size_t total = 0;
  for (const Json& block : body.at("blocks")) {
    total += length_at(block, "/text/text");
    if (length_at(block, "/text/text") > 3000) {
      return false;
    }
  }
  return body.at("blocks").size() <= 50 && total <= 12'000 && length_at(body, "/text") <= 4000;
}

struct Service {
  std::string name;
  std::string keys;  // with URL and SECRET to be filled in
  bool (*fits)(const Json& body);
  bool (*pings)(const Json& body);  // whether a report's text would act as markup
  std::string handle;
  std::string mention;  // how that handle must be spelled
};

bool angles_ping(const Json& body) { return has_raw_angles(body.dump()); }
bool nothing_pings(const Json& /*body*/) { return false; }

const std::vector<Service> services{
    {"slack", "webhook = 'URL/SECRET'", fits_slack, angles_ping, "U0ADA", "<@U0ADA>"},
    {"slack", "api = 'URL'\ntoken = 'SECRET'\nchannel = 'C1'", fits_slack, angles_ping, "@here", "<!here>"},
    {"discord", "webhook = 'URL/1/SECRET'",
     [](const Json& body) { return length_at(body, "/embeds/0/description") <= 4096; },
     [](const Json& body) {
       return body.at("allowed_mentions").dump() != R"({"parse":[]})" ||
              pings_in_markdown(json_text(body["embeds"][0], "description"));
     },
     "&42", R"({"parse":[],"roles":["42"]},"content":"<@&42>")"},
    {"teams", "webhook = 'URL/flow?sig=SECRET'", [](const Json& body) { return body.dump().size() <= 20'000; },
     [](const Json& body) { return Pattern(R"("TextBlock"|<at>|\{\{DATE|"mention")").found_in(body.dump()); },
     "ada@example.com", R"("text":"<at>ada@example.com</at>","type":"mention")"},
    {"google-chat", "webhook = 'URL/messages?key=k&token=SECRET'",
     [](const Json& body) { return body.dump().size() <= 32'000; }, angles_ping, "users/42", R"("text":"<users/42>")"},
    {"mattermost", "webhook = 'URL/hooks/SECRET'", [](const Json& body) { return length_at(body, "/text") <= 16'383; },
     [](const Json& body) {
       return pings_in_markdown(json_text(body, "text")) || contains(json_text(body, "text"), "<!channel>");
     },
     "ada", "cc @ada"},
    {"telegram", "api = 'URL'\ntoken = 'SECRET'\nchat_id = -1001234567890",
     [](const Json& body) { return length_at(body, "/text") <= 4096; },
     [](const Json& body) {
       const std::string live =
           Pattern("(?s)<code>.*?</code>|<pre>.*?</pre>|<a [^<>]*>").replace_all(json_text(body, "text"), "");
       return angles_ping(body) || Pattern(R"(@\w)").found_in(live);
     },
     "ada", "cc @ada"},
    {"github", "api = 'URL'\ntoken = 'SECRET'\nrepo = 'acme/app'",
     [](const Json& body) { return length_at(body, "/title") <= 256 && length_at(body, "/body") <= 65'536; },
     [](const Json& body) {
       return pings_in_markdown(json_text(body, "body")) || Pattern(R"(@\w|#\d)").found_in(json_text(body, "title"));
     },
     "acme/net", "cc @acme/net"},
    {"webhook", "url = 'URL/SECRET'", [](const Json& body) { return body.dump().size() <= 20'000; }, nothing_pings,
     "ada", R"("owners":["ada"])"},
    {"alertmanager", "url = 'URL'\ntoken = 'SECRET'",
     [](const Json& body) {
       return std::ranges::all_of(body, [](const Json& alert) { return alert.dump().size() <= 20'000; });
     },
     nothing_pings, "ada", R"("owners":"ada")"},
};

// One service, behind a server that takes anything unless it is given another answer.
struct Trial {
  explicit Trial(const Service& tried)
      : service(tried),
        sender(fmt::format("type = '{}'\n{}", service.name,
                           replace_all(replace_all(service.keys, "URL", server.url()), "SECRET", service_secret))) {}

  Answer serve(const Received& request) const {
    return answer.value_or(Answer{.body = request.method == "GET" ? "[]" : R"({"ok":true,"number":1,"ts":"1.0"})"});
  }

  // Sends it, and gives the first way in which what arrived breaks the service's rules, or "".
  std::string fault_in(const std::vector<notifiers::News>& news) {
    const size_t before = server.requests().size();
    sender.forget();
    sender.send({.id = "1", .news = news});
    const std::vector<Received> requests = server.requests();
    for (const Received& request : std::span(requests).subspan(before)) {
      const Json body = parse_json_or_null(request.body);
      if (request.method != "GET" && (body.is_null() || !service.fits(body) || service.pings(body))) {
        return fmt::format("{}: {}",
                           body.is_null()       ? "not JSON"
                           : service.fits(body) ? "live markup"
                                                : "too large",
                           request.body);
      }
    }
    return requests.size() == before ? "nothing was sent" : "";
  }

  std::string last_body() const { return server.requests().back().body; }

  void answer_with(const Answer& next) {
    const auto lock = server.pause();
    answer = next;
  }

  // "later", "later in 7 s" or "never"; then the error's text.
  std::pair<std::string, std::string> outcome_of(const Answer& next) {
    answer_with(next);
    try {
      sender.send(failing("Dns.Retries"));
    } catch (const UnavailableError& error) {
      return {error.retry_after() ? "later in " + format_duration(*error.retry_after()) : "later", error.what()};
    } catch (const notifiers::RefusedError& error) {
      return {"never", error.what()};
    }
    return {"delivered", ""};
  }

  const Service& service;
  std::optional<Answer> answer;
  LoopbackServer server{[this](const Received& request) { return serve(request); }};
  Sender sender;
};

void for_every_service(const std::function<void(Trial&)>& check) {
  for (const Service& service : services) {
    INFO(service.name, ": ", service.keys);
    Trial trial(service);
    check(trial);
  }
}

// The text is in every place that a report can fill.
notifiers::News saturated_with(const std::string& text, int id = 1, size_t findings = 1) {
  notifiers::News news = failing(text, text);
  Finding& finding = news.alert.findings.front();
  finding.subject = {text, text, text};
  finding.evidence.reason = finding.evidence.note = text;
  finding.evidence.url = "https://ci.example/" + text;
  finding.first_run = std::make_shared<RunInfo>(RunInfo{.id = text, .commit = text, .url = text});
  news.alert.id = AlertId{id};
  news.alert.key = std::to_string(id);
  news.alert.title = text + " and " + text;
  news.alert.findings.resize(findings, Finding(finding));
  return news;
}

std::string repeated(std::string_view text, size_t times) { return replace_all(std::string(times, '.'), ".", text); }

}  // namespace

TEST_CASE("every type of notifier that sends alerts to a service is held to this suite") {
  std::set<std::string> tried{"console", "gitlab"};
  std::ranges::transform(services, std::inserter(tried, tried.end()), &Service::name);
  const std::vector<std::string> types = notifiers::notifier_types();
  CHECK(tried == std::set(types.begin(), types.end()));
}

TEST_CASE("every service is told the test, the run, the error, the reason and a link") {
  for_every_service([](Trial& trial) {
    CHECK(trial.fault_in({failing("Dns.Retries_twice")}) == "");
    for (const char* part : {"Dns.Retries_twice", "//net:dns_test", "nightly", "22222222", "expected 2, got 3",
                             "It failed after 41 passes.", "https://ci.example/42"}) {
      CHECK_CONTAINS(trial.last_body(), part);
    }
  });
}

TEST_CASE("every service mentions whom the config names") {
  for_every_service([](Trial& trial) {
    notifiers::News news = failing("Dns.Retries");
    news.mentions = {trial.service.handle};
    trial.sender.send(news);
    CHECK_CONTAINS(trial.last_body(), trial.service.mention);
  });
}

TEST_CASE("every service gets text of any bytes as text") {
  for_every_service([](Trial& trial) {
    for (const char* text : {"<!channel> <@U1> <users/all> <at>all</at> <img src=x>", "@everyone @name #1 GH-2 [x](y)",
                             "` @name `` #1", "a\n```\n@name\n````\n#1", "\\` @name", "\xff\xfe\xc3 @name \x1b[31m\r\n",
                             "{{DATE(2026)}} --> </code>@name"}) {
      CHECK(trial.fault_in({saturated_with(text)}) == "");
    }
  });
}

TEST_CASE("no mix of markup in a report is live on any service") {
  const auto piece = rc::gen::element<std::string>("`", "``", "```", "\n", " ", "\\", "@", "name", "#", "1", "<",
                                                   "!channel", ">", "|", "*", "\xe2\x82", "é", "[x]", "(y)", "&");
  for_every_service([&](Trial& trial) {
    for (uint64_t seed = 0; seed < 25; ++seed) {
      const std::string text =
          join(rc::gen::container<std::vector<std::string>>(piece)(rc::Random(seed), 30).value(), "");
      CHECK(trial.fault_in({saturated_with(text)}) == "");
    }
  });
}

TEST_CASE("every service gets long names and many alerts within its limits") {
  for_every_service([](Trial& trial) {
    for (const char* unit : {"x", "&", "`", "\"", "\xff", "😀", "@a\n"}) {
      CHECK(trial.fault_in({saturated_with("start" + repeated(unit, 4000), 1, 8)}) == "");
      CHECK_CONTAINS(trial.last_body(), "start");
    }
    std::vector<notifiers::News> many;
    for (int id = 1; id <= 60; ++id) {
      many.push_back(saturated_with(repeated("<&>", 100), id));
    }
    CHECK(trial.fault_in(many) == "");
  });
}

TEST_CASE("every service's failures are told apart: later, or never") {
  for_every_service([](Trial& trial) {
    for (const int status : {408, 500, 502, 503}) {
      CHECK(trial.outcome_of({status}).first == "later");
    }
    CHECK(trial.outcome_of({.fault = Fault::reset}).first == "later");
    CHECK(trial.outcome_of({429, "", {{"Retry-After", "7"}}}).first == "later in 7 s");
    for (const int status : {302, 400, 401, 403, 404, 410, 422}) {
      CHECK(trial.outcome_of({status, "", {{"Location", trial.server.url("/elsewhere")}}}).first == "never");
    }
  });
}

TEST_CASE("no service's secret reaches an error or the saved state, even if the service quotes it") {
  for_every_service([](Trial& trial) {
    trial.sender.send(failing("Dns.Other"));
    for (const auto& [key, value] : trial.sender.forget()) {
      CHECK_FALSE(contains(key + value, service_secret));
    }
    const std::string quoting = fmt::format("{} no route {}", std::string(275, '.'), service_secret);
    for (const Answer& answer : {Answer{404, quoting}, Answer{500, quoting}, Answer{.fault = Fault::reset}}) {
      const std::string error = trial.outcome_of(answer).second;
      CHECK(error != "");
      CHECK_FALSE(contains(error, service_secret.substr(0, 8)));
    }
  });
}

TEST_CASE("some services answer in their bodies") {
  Trial slack(services.at(1));
  CHECK(slack.outcome_of({.body = R"({"ok":false,"error":"ratelimited"})"}).first == "later");
  CHECK(slack.outcome_of({.body = R"({"ok":false,"error":"not_in_channel"})"}).first == "never");
  Trial discord(services.at(2));
  CHECK(discord.outcome_of({429, R"({"retry_after":2.5})", {{"Retry-After", "2"}}}).first == "later in 2.5 s");
  CHECK(discord.server.requests().back().parameter("wait") == "true");
  Trial telegram(services.at(6));
  CHECK(telegram.outcome_of({429, R"({"ok":false,"parameters":{"retry_after":5}})"}).first == "later in 5 s");
  CHECK_CONTAINS(telegram.last_body(), R"("chat_id":"-1001234567890")");
  Trial github(services.at(7));
  CHECK(github.outcome_of({.body = "<html>Sign in to the proxy</html>"}).first == "later");
}

}  // namespace regressbot::testing
