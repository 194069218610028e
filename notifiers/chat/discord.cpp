#include <array>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/version.h"
#include "notifiers/chat/chat.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t discord_embed_size = 4096;

const Dialect discord_dialect{
    .words =
        [](std::string_view text) {
          static const Pattern punctuation(R"([\\`*_\[\]~|<>])");
          return punctuation.replace_all(defuse(text), R"(\\\0)");
        },
    .name = [](std::string_view text) { return fmt::format("`{}`", without_backticks(text)); },
    .link = markdown_dialect().link,
    .strong = markdown_dialect().strong,
    .block = [](std::string_view lines) { return fmt::format("```\n{}\n```", without_backticks(lines)); }};

// Only those whom the config names may be pinged: a user by number, a role by "&" and its number.
void add_discord_mentions(const std::vector<std::string>& handles, Json& payload) {
  static const Pattern numbered(R"(^<?@?(&?\d+)>?$)");
  Json allowed{{"parse", Json::array()}};
  std::vector<std::string> spelled;
  for (const std::string& handle : handles) {
    const std::optional<std::string> id = numbered.capture(handle);
    spelled.push_back(id ? fmt::format("<@{}>", *id) : at_handle(handle));
    if (id) {
      allowed[id->starts_with('&') ? "roles" : "users"].push_back(replace_all(*id, "&", ""));
    } else if (spelled.back() == "@here" || spelled.back() == "@everyone") {
      allowed["parse"] = Json::array({"everyone"});
    }
  }
  if (!spelled.empty()) {
    payload["content"] = join(spelled, " ");
  }
  payload["allowed_mentions"] = allowed;
}

class Discord final : public Chat {
 public:
  explicit Discord(const config::Table& table) : webhook_(read_webhook(table, "webhook")) {}

 private:
  void post(const Message& message, SendContext& context) const override {
    constexpr std::array colours{0x8B949E, 0xD1242F, 0xD4860B, 0x1A7F37, 0x8B949E};  // in the order of Tone
    const Tone tone = message.sections.empty() ? Tone::none : message.sections.front().tone;
    const std::string text =
        render(fit_message(message, room_for(discord_dialect, discord_embed_size)), discord_dialect);
    Json payload{{"embeds", Json::array({{{"description", text}, {"color", colours.at(static_cast<size_t>(tone))}}})}};
    add_discord_mentions(message.mentions, payload);
    // Without `wait`, Discord answers 204 even for a message that it did not save.
    const std::string& url = webhook_.reveal();
    const HttpReply reply =
        context.paced_http.post_json(url + (contains(url, "?") ? "&" : "?") + "wait=true", dump_json(payload),
                                     {{"User-Agent", fmt::format("DiscordBot (regressbot, {})", version())}});
    if (const auto seconds = json_number(parse_json_or_null(reply.body), "retry_after");
        seconds && reply.status == 429) {
      throw_rate_limited(reply, *seconds, context.paced_http.now());
    }
    context.paced_http.expect_success(reply);
  }

  Secret webhook_;
};

}  // namespace

NotifierType discord_type() { return {"discord", {"webhook"}, make_from_table<Discord>}; }

}  // namespace regressbot::notifiers
