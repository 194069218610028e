#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "core/utf8.h"
#include "notifiers/text/describe.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

constexpr std::string_view alerts_route = "/api/v2/alerts";
constexpr Duration notice_lifetime = std::chrono::hours(1);

std::string label_value(std::string_view text) { return shorten(printable(text), 500); }

class Alertmanager final : public Notifier {
 public:
  explicit Alertmanager(const config::Table& table)
      : token_(table.secret("token")), expires_(table.duration("expires").value_or(std::chrono::days(1))) {
    std::string base = table.require(&config::Table::secret_url, "url").reveal();
    base.erase(base.find_last_not_of('/') + 1);
    url_ = Secret(base.ends_with(alerts_route) ? base : base + std::string(alerts_route));
    if (expires_ < std::chrono::minutes(3)) {
      table.fail("expires", "must be 3m or more, as open alerts are sent again once a minute");
    }
    static const Pattern label_name("^[a-zA-Z_][a-zA-Z0-9_]*$");
    const config::Table labels = table.table("labels");
    for (const std::string& name : labels.keys()) {
      if (!label_name.found_in(name)) {
        labels.fail(name, "a label's name may hold only letters, digits and underscores");
      }
      labels_[name] = *labels.text(name);
    }
  }

  WriteLimits write_limits() const override { return {.between_writes = Duration::zero()}; }

  // Alertmanager forgets everything when it restarts, and ends an alert that is not sent again.
  std::optional<Duration> refresh_interval() const override { return std::chrono::minutes(1); }

  void deliver(const Bulletin& bulletin, SendContext& context) const override {
    const TimePoint now = context.paced_http.now();
    Json alerts = Json::array();
    if (bulletin.type == EventType::notice) {
      alerts.push_back(notice(bulletin, now));
    } else {
      // A relapse has the labels of the alert before it, so the open one must come last.
      for (const bool open : {false, true}) {
        for (const News& news : bulletin.news) {
          if (news.alert.is_open() == open) {
            alerts.push_back(entry(news, now, context.state));
          }
        }
      }
    }
    send(alerts, context.paced_http);
  }

  std::string try_out(SendContext& context) const override {
    send(Json::array(), context.paced_http);
    return "it takes alerts; none was raised";
  }

 private:
  void send(const Json& alerts, PacedHttp& paced_http) const {
    const HttpHeaders headers = token_ ? HttpHeaders{{"Authorization", "Bearer " + token_->reveal()}} : HttpHeaders{};
    paced_http.expect_success(paced_http.post_json(url_.reveal(), dump_json(alerts), headers));
  }

  Json notice(const Bulletin& bulletin, TimePoint now) const {
    Json labels = labels_;
    labels.update({{"alertname", "RegressbotNotice"}, {"notice", bulletin.id}});
    return {{"labels", labels},
            {"annotations", {{"summary", label_value(bulletin.text)}}},
            {"startsAt", format_time(now)},
            {"endsAt", format_time(now + notice_lifetime)}};
  }

  // The labels are the alert's identity, so they are kept as first sent, though a test be renamed or muted.
  Json labels_of(const Alert& alert, NotifierState& state) const {
    const std::string key = fmt::format("labels/{}", static_cast<int64_t>(alert.id));
    Json own = parse_json_or_null(state.get(key));
    if (own.is_null()) {
      const Subject& subject = alert.findings.front().subject;
      own = {{"alertname", "TestRegression"},
             {"kind", to_string(alert.kind)},
             {"source", label_value(alert.source)},
             {"target", label_value(subject.target.value_or(""))},
             {"test", label_value(subject.test.value_or(""))},
             {"key", label_value(alert.key)}};
      state.put(key, dump_json(own));
    }
    Json labels = labels_;
    labels.update(own);
    return labels;
  }

  Json entry(const News& news, TimePoint now, NotifierState& state) const {
    const Alert& alert = news.alert;
    const Finding& oldest = *std::ranges::min_element(alert.findings, {}, &Finding::id);
    Json json{{"labels", labels_of(alert, state)},
              {"annotations",
               {{"summary", label_value(alert.title)},
                {"description", render(describe(news), plain_dialect())},
                {"owners", join(news.mentions, " ")}}},
              {"startsAt", format_time(std::min(alert.opened_at, now))},
              {"endsAt", format_time(alert.is_open() ? now + expires_ : now)}};
    const Line links = Line().link("", news.links.alert).link("", oldest.first_run ? oldest.first_run->url : "");
    if (!links.empty()) {
      json["generatorURL"] = links.spans().front().url;
    }
    return json;
  }

  Secret url_;
  std::optional<Secret> token_;
  Duration expires_;
  Json labels_ = Json::object();
};

}  // namespace

NotifierType alertmanager_type() {
  return {"alertmanager", {"url", "token", "labels", "expires"}, make_from_table<Alertmanager>};
}

}  // namespace regressbot::notifiers
