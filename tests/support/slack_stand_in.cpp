#include "tests/support/slack_stand_in.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/utf8.h"

namespace regressbot::testing {
namespace {

// Nothing if Slack would refuse the blocks.
std::optional<std::string> text_of_blocks(const Json& message) {
  const Json& blocks = json_list(message, "blocks");
  std::string all;
  for (const Json& block : blocks) {
    const std::string text = json_text(json_at(block, "text"), "text");
    if (text.empty() || count_characters(text) > 3000) {
      return std::nullopt;
    }
    all += text + "\n";
  }
  const bool fits = !blocks.empty() && blocks.size() <= 50 && count_characters(all) <= 13'000;
  return fits ? std::optional(all) : std::nullopt;
}

Answer slack_error(std::string_view error) { return {.body = fmt::format(R"({{"ok":false,"error":"{}"}})", error)}; }

}  // namespace

SlackStandIn::SlackStandIn() : server_([this](const Received& request) { return serve(request); }) {}

std::string SlackStandIn::webhook_config(std::string_view name) const {
  return fmt::format("[[notifier]]\nname = '{}'\ntype = 'slack'\nwebhook = '{}/{}'\n", name, server_.url("/services"),
                     secret);
}

std::string SlackStandIn::bot_config(std::string_view name) const {
  return fmt::format("[[notifier]]\nname = '{}'\ntype = 'slack'\napi = '{}'\ntoken = '{}'\nchannel = '#ci'\n", name,
                     server_.url("/api"), secret);
}

std::vector<SlackPost> SlackStandIn::posts() const {
  const auto lock = server_.pause();
  return posts_;
}

std::string SlackStandIn::all_text() const {
  std::string text;
  for (const SlackPost& post : posts()) {
    text += post.text;
  }
  return text;
}

void SlackStandIn::fail(const Answer& answer, size_t times) {
  const auto lock = server_.pause();
  faults_.insert(faults_.end(), times, answer);
}

void SlackStandIn::mend() {
  const auto lock = server_.pause();
  faults_.clear();
}

void SlackStandIn::delete_post(size_t index) {
  const auto lock = server_.pause();
  posts_.erase(posts_.begin() + static_cast<ptrdiff_t>(index));
}

Answer SlackStandIn::serve(const Received& request) {
  if (!faults_.empty()) {
    Answer fault = faults_.front();
    faults_.pop_front();
    return fault;
  }
  const bool is_webhook = request.path == fmt::format("/services/{}", secret);
  if (!is_webhook && request.header("Authorization") != fmt::format("Bearer {}", secret)) {
    return slack_error("invalid_auth");
  }
  const Json message = parse_json_or_null(request.body);
  const std::optional<std::string> text = text_of_blocks(message);
  if (!text) {
    return is_webhook ? Answer{400, "invalid_blocks"} : slack_error("invalid_blocks");
  }
  if (request.path == "/api/chat.update") {
    const auto post = std::ranges::find(posts_, json_text(message, "ts"), &SlackPost::stamp);
    if (post == posts_.end() || json_text(message, "channel") != "C01") {
      return slack_error("message_not_found");
    }
    post->text = *text;
    ++post->edits;
    return {.body = R"({"ok":true})"};
  }
  posts_.push_back({*text, fmt::format("1796126400.{:04}00", next_stamp_++), json_text(message, "thread_ts")});
  return {.body = is_webhook ? "ok" : fmt::format(R"({{"ok":true,"channel":"C01","ts":"{}"}})", posts_.back().stamp)};
}

}  // namespace regressbot::testing
