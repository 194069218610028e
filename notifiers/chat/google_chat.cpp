#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "notifiers/chat/chat.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

// The limit is 32,000 bytes of JSON, in which a quote or a backslash takes two.
constexpr size_t google_card_size = 12'000;

// Names go in a card, whose HTML can be escaped. The message's own `text` has no escape.
const Dialect google_card_dialect{
    .words = escape_angles,
    .name = [](std::string_view text) { return fmt::format("<code>{}</code>", escape_angles(text)); },
    .link = html_link,
    .strong = [](std::string_view markup) { return fmt::format("<b>{}</b>", markup); },
    .block =
        [](std::string_view lines) {
          return fmt::format("<code>{}</code>", replace_all(escape_angles(lines), "\n", "<br>"));
        },
    .line_break = "<br>",
    .part_break = "<br>"};

std::string google_mention(std::string_view handle) {
  static const Pattern user(R"(^<?@?(?:users/)?(\d+|all)>?$)");
  const std::optional<std::string> id = user.capture(handle);
  return id ? fmt::format("<users/{}>", *id) : at_handle(handle);
}

class GoogleChat final : public Chat {
 public:
  explicit GoogleChat(const config::Table& table) : webhook_(read_webhook(table, "webhook")) {}

 private:
  void post(const Message& message, SendContext& context) const override {
    const std::string html =
        render(fit_message(message, room_for(google_card_dialect, google_card_size)), google_card_dialect);
    const Json widget{{"textParagraph", {{"text", replace_all(html, "\n", "<br>")}}}};
    const Json section{{"widgets", Json::array({widget})}};
    const Json card{{"cardId", "regressbot"}, {"card", {{"sections", Json::array({section})}}}};
    Json payload{{"fallbackText", replace_all(defuse(message.headline()), "<", "‹")}, {"cardsV2", Json::array({card})}};
    if (!message.mentions.empty()) {
      payload["text"] = spell_mentions(message.mentions, google_mention);
    }
    context.paced_http.expect_success(context.paced_http.post_json(webhook_.reveal(), dump_json(payload)));
  }

  Secret webhook_;
};

}  // namespace

NotifierType google_chat_type() { return {"google-chat", {"webhook"}, make_from_table<GoogleChat>}; }

}  // namespace regressbot::notifiers
