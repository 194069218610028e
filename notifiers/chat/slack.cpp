#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "notifiers/chat/chat.h"
#include "notifiers/text/compose.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

// Slack refuses a section over 3,000 characters, and a message of about 13,000.
constexpr size_t slack_block_size = 2900;
constexpr size_t slack_message_size = 10'000;

// Slack has no escape for its marks, so they become look-alikes.
std::string slack_words(std::string_view text) {
  return escape_angles(replace_all(replace_all(without_backticks(defuse(text)), "*", "\u2217"), "~", "\u223C"));
}

const Dialect slack_dialect{
    .words = slack_words,
    .name = [](std::string_view text) { return fmt::format("`{}`", escape_angles(without_backticks(text))); },
    .link = [](std::string_view label,
               std::string_view url) { return fmt::format("<{}|{}>", escape_angles(url), label); },
    .strong = [](std::string_view markup) { return fmt::format("*{}*", trim(markup)); },
    .block = [](std::string_view lines) { return fmt::format("```{}```", escape_angles(without_backticks(lines))); }};

std::string slack_mention(std::string_view handle) {
  static const Pattern member("^[UW][A-Z0-9]{2,}$");
  static const Pattern group("^S[A-Z0-9]{2,}$");
  if (handle.starts_with('<')) {
    return std::string(handle);
  }
  const std::string_view bare = handle.substr(handle.starts_with('@') ? 1 : 0);
  if (bare == "here" || bare == "channel") {
    return fmt::format("<!{}>", bare);
  }
  if (member.found_in(bare)) {
    return fmt::format("<@{}>", bare);
  }
  return group.found_in(bare) ? fmt::format("<!subteam^{}>", bare) : escape_angles(at_handle(bare));
}

Json slack_payload(const Message& message) {
  Room room = room_for(slack_dialect, slack_message_size);
  room.section = slack_block_size;
  std::vector<std::string> texts;
  bool after_brief = false;
  for (const Section& section : fit_message(message, room)) {
    std::string text = render(section, slack_dialect);
    if (after_brief && section.is_brief() && texts.back().size() + text.size() < slack_block_size) {
      texts.back() += "\n" + text;
    } else {
      texts.push_back(std::move(text));
    }
    after_brief = section.is_brief();
  }
  if (!message.mentions.empty()) {
    texts.push_back("cc " + spell_mentions(message.mentions, slack_mention));
  }
  Json blocks = Json::array();
  for (const std::string& text : texts) {
    blocks.push_back({{"type", "section"}, {"text", {{"type", "mrkdwn"}, {"text", text}, {"verbatim", true}}}});
  }
  return {
      {"text", slack_words(message.headline())}, {"blocks", blocks}, {"unfurl_links", false}, {"unfurl_media", false}};
}

class SlackWebhook final : public Chat {
 public:
  explicit SlackWebhook(const config::Table& table) : webhook_(read_webhook(table, "webhook")) {}

 private:
  void post(const Message& message, SendContext& context) const override {
    context.paced_http.expect_success(
        context.paced_http.post_json(webhook_.reveal(), dump_json(slack_payload(message))));
  }

  Secret webhook_;
};

// Remembers which message first told of each alert ("thread/ID"), and what each such message told ("post/TS").
class SlackBot final : public Notifier {
 public:
  explicit SlackBot(const config::Table& table)
      : api_(table.base_url("api", "https://slack.com/api")),
        token_(table.require(&config::Table::secret, "token")),
        channel_(table.require(&config::Table::text, "channel")) {}

  void deliver(const Bulletin& bulletin, SendContext& context) const override {
    std::map<std::string, bool> threads;  // whether the message tells of it; "" for an alert that has none
    if (bulletin.type != EventType::digest && bulletin.type != EventType::notice) {
      for (const News& news : bulletin.news) {
        threads[context.state.get(thread_key(news.alert.id))] |= !news.is_quiet;
      }
    }
    // Edits go first because they can be repeated, which a post cannot.
    std::vector<std::string> to_answer;  // "" for one that is not there
    for (const auto& [thread, is_told_of] : threads) {
      const bool is_unchanged = bulletin.type == EventType::reminder;
      const bool is_there = !thread.empty() && (is_unchanged || rewrite(thread, bulletin.dashboard, context));
      if (is_told_of) {
        to_answer.push_back(is_there ? thread : "");
      }
    }
    if (deserves_a_message(bulletin)) {
      // News of several threads is still one message, so it goes to the channel.
      post(bulletin, to_answer.size() == 1 ? to_answer.front() : "", context);
    }
  }

 private:
  std::string thread_key(AlertId alert) const {
    return fmt::format("{}/thread/{}", channel_, static_cast<int64_t>(alert));
  }
  std::string post_key(std::string_view thread) const { return fmt::format("{}/post/{}", channel_, thread); }

  Json call(std::string_view method, const Json& payload, PacedHttp& paced_http) const {
    const HttpReply reply = paced_http.post_json(fmt::format("{}/{}", api_, method), dump_json(payload),
                                                 {{"Authorization", "Bearer " + token_.reveal()}});
    paced_http.expect_success(reply);
    Json answer = parse_json_or_null(reply.body);
    if (json_flag(answer, "ok")) {
      return answer;
    }
    static const Pattern passing("^(rate_?limited|internal_error|fatal_error|service_unavailable|request_timeout|)$");
    static const Pattern of_content("blocks|too_long|no_text");
    const std::string error = json_text(answer, "error");
    if (passing.found_in(error)) {
      throw UnavailableError(describe_reply(reply), requested_wait(reply, paced_http.now()));
    }
    throw RefusedError(describe_reply(reply), of_content.found_in(error));
  }

  // Brings a thread's first message up to date. False if Slack no longer lets us.
  bool rewrite(const std::string& thread, const std::string& dashboard, SendContext& context) const {
    const Json saved = parse_json_or_null(context.state.get(post_key(thread)));
    Bulletin current{.dashboard = dashboard};
    for (const Json& id : json_list(saved, "alerts")) {
      if (std::optional<News> news = context.look_up(id.get<AlertId>())) {
        current.news.push_back(std::move(*news));
      }
    }
    if (current.news.empty()) {
      return false;
    }
    Json payload = slack_payload(compose(current));
    payload["channel"] = json_text(saved, "channel");
    payload["ts"] = thread;
    try {
      call("chat.update", payload, context.paced_http);
      return true;
    } catch (const RefusedError&) {
      return false;
    }
  }

  void post(const Bulletin& bulletin, const std::string& thread, SendContext& context) const {
    Json payload = slack_payload(compose(bulletin));
    payload["channel"] = channel_;
    if (!thread.empty()) {
      payload["thread_ts"] = thread;
      payload["reply_broadcast"] = bulletin.type == EventType::reminder;
    }
    const Json answer = call("chat.postMessage", payload, context.paced_http);
    if (std::ranges::find(bulletin.news, Turn::opened, &News::turn) == bulletin.news.end() || !thread.empty()) {
      return;
    }
    const std::string stamp = json_text(answer, "ts");
    const std::string channel = json_text(answer, "channel");
    Json alerts = Json::array();
    for (const News& news : bulletin.news) {
      if (!news.is_quiet) {
        alerts.push_back(news.alert.id);
      }
    }
    context.state.put(post_key(stamp), dump_json({{"channel", channel}, {"alerts", alerts}}));
    for (const News& news : bulletin.news) {
      if (news.turn == Turn::opened) {
        context.state.put(thread_key(news.alert.id), stamp);
        context.receipts[news.alert.id] =
            fmt::format("https://slack.com/archives/{}/p{}", channel, replace_all(stamp, ".", ""));
      }
    }
  }

  std::string api_;
  Secret token_;
  std::string channel_;
};

std::unique_ptr<Notifier> make_slack(const config::Table& table) {
  if (table.has("webhook") == table.has("token")) {
    table.fail("webhook", "Slack needs either `webhook`, or `token` and `channel`");
  }
  return table.has("token") ? make_from_table<SlackBot>(table) : make_from_table<SlackWebhook>(table);
}

}  // namespace

NotifierType slack_type() { return {"slack", {"webhook", "token", "channel", "api"}, make_slack}; }

}  // namespace regressbot::notifiers
