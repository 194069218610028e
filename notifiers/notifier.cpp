#include "notifiers/notifier.h"

#include "core/crypto.h"

namespace regressbot::notifiers {

std::string Notifier::try_out(SendContext& context) const {
  deliver({.type = EventType::notice,
           .id = to_hex(random_bytes(12)),
           .text = "This is a test message from regressbot. Alerts will arrive here."},
          context);
  return "sent a test message";
}

}  // namespace regressbot::notifiers
