#pragma once

#include <span>
#include <string>

#include "notifiers/notifier.h"
#include "notifiers/text/message.h"

namespace regressbot::notifiers {

// A destination that takes one message at a time and cannot be asked about earlier ones.
class Chat : public Notifier {
 public:
  void deliver(const Bulletin& bulletin, SendContext& context) const final;

 private:
  virtual void post(const Message& message, SendContext& context) const = 0;
};

// Each handle as `spell` gives it, with spaces between.
std::string spell_mentions(std::span<const std::string> handles, std::string (*spell)(std::string_view));

// The message as plain text, with nothing left out.
std::string message_as_text(const Message& message);

}  // namespace regressbot::notifiers
