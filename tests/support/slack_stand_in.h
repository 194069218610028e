#pragma once

#include <deque>
#include <string>
#include <vector>

#include "tests/support/loopback_server.h"

namespace regressbot::testing {

struct SlackPost {
  std::string text;    // of its blocks, as it stands after any edits
  std::string stamp;   // Slack's `ts`
  std::string thread;  // the stamp of the message that it answers
  int edits = 0;
};

// Slack's incoming webhooks, chat.postMessage and chat.update on loopback, with Slack's limits on blocks.
class SlackStandIn {
 public:
  static constexpr std::string_view secret = "slack-secret-5f0c2e91";

  SlackStandIn();

  // A [[notifier]] table that posts here. More keys may follow it.
  std::string webhook_config(std::string_view name = "chat") const;
  std::string bot_config(std::string_view name = "chat") const;

  std::vector<SlackPost> posts() const;
  std::string all_text() const;
  size_t request_count() const { return server_.requests().size(); }

  // Gives this answer to the next `times` requests, taking nothing. `mend` ends that early.
  void fail(const Answer& answer, size_t times = 1);
  void mend();

  void delete_post(size_t index);

 private:
  Answer serve(const Received& request);

  std::vector<SlackPost> posts_;
  std::deque<Answer> faults_;
  int next_stamp_ = 1;
  LoopbackServer server_;
};

}  // namespace regressbot::testing
