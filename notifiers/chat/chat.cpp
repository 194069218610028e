#include "notifiers/chat/chat.h"

#include "notifiers/text/compose.h"
#include "notifiers/text/markup.h"

namespace regressbot::notifiers {

void Chat::deliver(const Bulletin& bulletin, SendContext& context) const {
  if (deserves_a_message(bulletin)) {
    post(compose(bulletin), context);
  }
}

std::string spell_mentions(std::span<const std::string> handles, std::string (*spell)(std::string_view)) {
  std::string text;
  for (const std::string& handle : handles) {
    text += (text.empty() ? "" : " ") + spell(handle);
  }
  return text;
}

std::string message_as_text(const Message& message) {
  const std::string text = render(fit_message(message, room_for(plain_dialect(), SIZE_MAX)), plain_dialect());
  return message.mentions.empty() ? text : text + "\n   cc " + spell_mentions(message.mentions, at_handle);
}

}  // namespace regressbot::notifiers
