#include <fmt/core.h>

#include "core/json.h"
#include "notifiers/chat/chat.h"
#include "notifiers/text/markup.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t telegram_text_size = 4090;

// Telegram allows no code inside bold text, and a name must be code to be inert, so headings are not bold.
const Dialect telegram_dialect{
    .words = [](std::string_view text) { return escape_angles(defuse(text)); },
    .name = [](std::string_view text) { return fmt::format("<code>{}</code>", escape_angles(text)); },
    .link = html_link,
    .strong = plain_dialect().strong,
    .block = [](std::string_view lines) { return fmt::format("<pre>{}</pre>", escape_angles(lines)); }};

std::string read_chat(const config::Table& table) {
  if (!table.has("chat_id") || table.is_text("chat_id")) {
    return table.require(&config::Table::text, "chat_id");
  }
  // A chat's number has up to 52 bits, which a double holds exactly.
  return fmt::format("{:.0f}", *table.number("chat_id", -9e15, 9e15));
}

class Telegram final : public Chat {
 public:
  explicit Telegram(const config::Table& table)
      : api_(table.base_url("api", "https://api.telegram.org")),
        token_(table.require(&config::Table::secret, "token")),
        chat_(read_chat(table)),
        topic_(table.integer("topic", 1)) {}

  // Telegram lets a bot send a group 20 messages a minute.
  WriteLimits write_limits() const override { return {.between_writes = std::chrono::seconds(3)}; }

 private:
  void post(const Message& message, SendContext& context) const override {
    const std::string mentions =
        message.mentions.empty() ? "" : "\ncc " + escape_angles(spell_mentions(message.mentions, at_handle));
    const Room room =
        room_for(telegram_dialect, telegram_text_size - std::min(mentions.size(), telegram_text_size / 2));
    Json payload{{"chat_id", chat_},
                 {"text", render(fit_message(message, room), telegram_dialect) + mentions},
                 {"parse_mode", "HTML"},
                 {"link_preview_options", {{"is_disabled", true}}}};
    if (topic_) {
      payload["message_thread_id"] = *topic_;
    }
    const HttpReply reply =
        context.paced_http.post_json(fmt::format("{}/bot{}/sendMessage", api_, token_.reveal()), dump_json(payload));
    const Json answer = parse_json_or_null(reply.body);
    if (const std::optional<double> seconds = json_number(json_at(answer, "parameters"), "retry_after")) {
      throw_rate_limited(reply, *seconds, context.paced_http.now());
    }
    context.paced_http.expect_success(reply);
  }

  std::string api_;
  Secret token_;
  std::string chat_;
  std::optional<int> topic_;
};

}  // namespace

NotifierType telegram_type() { return {"telegram", {"token", "chat_id", "topic", "api"}, make_from_table<Telegram>}; }

}  // namespace regressbot::notifiers
