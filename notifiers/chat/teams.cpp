#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "notifiers/chat/chat.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t teams_card_size = 16'000;  // Teams refuses about 28 KB, and mentions come on top

// A TextRun is drawn as plain text, except that {{DATE(…)}} and {{TIME(…)}} are expanded.
Json text_run(std::string_view text) {
  return {{"type", "TextRun"}, {"text", replace_all(replace_all(text, "{{", "{\u200B{"), "<at>", "<\u200Bat>")}};
}

Json rich_text(const Line& line, std::string_view prefix, bool is_heading = false) {
  Json inlines = prefix.empty() ? Json::array() : Json::array({text_run(prefix)});
  bool after_link = false;
  for (const Span& span : line.spans()) {
    Json run = text_run(span.text);
    if (span.type == Span::Type::name) {
      run["fontType"] = "Monospace";
    } else if (span.type == Span::Type::link) {
      run["selectAction"] = {{"type", "Action.OpenUrl"}, {"url", span.url}};
      if (after_link) {
        inlines.push_back(text_run(" · "));
      }
    }
    if (is_heading) {
      run["weight"] = "Bolder";
    }
    after_link = span.type == Span::Type::link;
    inlines.push_back(std::move(run));
  }
  return {{"type", "RichTextBlock"}, {"inlines", inlines}};
}

Json card_container(const Section& section) {
  Json items = Json::array();
  const auto add = [&](const std::vector<Line>& lines, std::string_view prefix) {
    for (const Line& line : lines) {
      items.push_back(rich_text(line, prefix));
    }
  };
  if (!section.heading.empty()) {
    items.push_back(rich_text(section.heading, symbol_of(section.tone), true));
  }
  add(section.facts, "");
  add(section.items, "• ");
  if (!section.excerpt.empty()) {
    Json run = text_run(section.excerpt);
    run["fontType"] = "Monospace";
    items.push_back({{"type", "RichTextBlock"}, {"inlines", Json::array({run})}});
  }
  add(section.closing, "");
  return {{"type", "Container"}, {"separator", !section.is_brief()}, {"items", items}};
}

std::string teams_mention(std::string_view handle) { return fmt::format("<at>{}</at>", escape_angles(handle)); }

class Teams final : public Chat {
 public:
  explicit Teams(const config::Table& table) : webhook_(read_webhook(table, "webhook")) {}

 private:
  void post(const Message& message, SendContext& context) const override {
    const Room room{teams_card_size / 2, teams_card_size,
                    [](const Section& section) { return dump_json(card_container(section)).size() + 1; }};
    Json body = Json::array();
    for (const Section& section : fit_message(message, room)) {
      body.push_back(card_container(section));
    }
    Json entities = Json::array();
    for (const std::string& handle : message.mentions) {
      entities.push_back(
          {{"type", "mention"}, {"text", teams_mention(handle)}, {"mentioned", {{"id", handle}, {"name", handle}}}});
    }
    if (!entities.empty()) {
      body.push_back(
          {{"type", "TextBlock"}, {"wrap", true}, {"text", "cc " + spell_mentions(message.mentions, teams_mention)}});
    }
    const Json card{{"$schema", "http://adaptivecards.io/schemas/adaptive-card.json"},
                    {"type", "AdaptiveCard"},
                    {"version", "1.2"},
                    {"body", body},
                    {"msteams", {{"width", "Full"}, {"entities", entities}}}};
    const Json attachment{
        {"contentType", "application/vnd.microsoft.card.adaptive"}, {"contentUrl", nullptr}, {"content", card}};
    const Json payload{{"type", "message"}, {"attachments", Json::array({attachment})}};
    context.paced_http.expect_success(context.paced_http.post_json(webhook_.reveal(), dump_json(payload)));
  }

  Secret webhook_;
};

}  // namespace

NotifierType teams_type() { return {"teams", {"webhook"}, make_from_table<Teams>}; }

}  // namespace regressbot::notifiers
