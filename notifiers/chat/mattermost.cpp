#include "core/json.h"
#include "core/text.h"
#include "notifiers/chat/chat.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

// Past 16,383 characters Mattermost splits a post, even inside a code block, and would read the rest as markup.
constexpr size_t mattermost_post_size = 12'000;

class Mattermost final : public Chat {
 public:
  explicit Mattermost(const config::Table& table)
      : webhook_(read_webhook(table, "webhook")), channel_(table.text("channel")) {}

 private:
  void post(const Message& message, SendContext& context) const override {
    // Mattermost acts on Slack's <!channel>, <@user> and <url|label> even inside code, so they are broken up.
    const auto disarm = [](std::string_view markdown) {
      static const Pattern slack_markup(R"(<([!@][^<>\n]*|[^<>\n]*\|[^<>\n]*)>)");
      return slack_markup.replace_all(std::string(markdown), "‹\\1›");
    };
    const Room room{mattermost_post_size / 2, mattermost_post_size,
                    [&](const Section& section) { return disarm(render(section, markdown_dialect())).size() + 3; }};
    std::string text = disarm(render(fit_message(message, room), markdown_dialect()));
    if (!message.mentions.empty()) {
      text += "\n\ncc " + spell_mentions(message.mentions, at_handle);
    }
    Json payload{{"text", text}};
    if (channel_) {
      payload["channel"] = *channel_;
    }
    context.paced_http.expect_success(context.paced_http.post_json(webhook_.reveal(), dump_json(payload)));
  }

  Secret webhook_;
  std::optional<std::string> channel_;
};

}  // namespace

NotifierType mattermost_type() { return {"mattermost", {"webhook", "channel"}, make_from_table<Mattermost>}; }

}  // namespace regressbot::notifiers
