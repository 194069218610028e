#include <mutex>
#include <ostream>

#include "notifiers/chat/chat.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

class Console final : public Chat {
 public:
  explicit Console(const config::Table& /*table*/) {}

 private:
  void post(const Message& message, SendContext& context) const override {
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    context.console << message_as_text(message) + "\n\n" << std::flush;
    if (!context.console) {
      context.console.clear();
      throw UnavailableError("standard output cannot be written");
    }
  }
};

}  // namespace

NotifierType console_type() { return {"console", {}, make_from_table<Console>}; }

}  // namespace regressbot::notifiers
