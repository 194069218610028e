#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/alert.h"
#include "store/database.h"

namespace regressbot::store {

// Something that one destination has yet to be told. It holds no message: that is written when it is sent.
struct Event {
  enum class Type : uint8_t {
    changes,  // what one run, or one person's command, did to alerts
    summary,  // a backlog of this source was taken in: tell what is still open
    notice,   // `text`, about the bot itself
  };

  int64_t id = 0;
  std::string destination;
  Type type = Type::changes;
  std::string source;
  std::string run_id;  // empty if no run caused it
  std::vector<AlertChange> changes;
  std::string text;
  TimePoint created_at;
  std::optional<std::string> parked_reason;  // the destination refused it for good
};

class Outbox {
 public:
  explicit Outbox(Database& database) : connection_(database.connection()) {}

  void add(const Event& event);

  // Oldest first, without the parked ones.
  std::vector<Event> waiting(const std::string& destination) const;

  void remove(int64_t id);

 private:
  Connection& connection_;
};

}  // namespace regressbot::store
