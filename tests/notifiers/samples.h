#pragma once

#include <map>
#include <sstream>
#include <string>
#include <utility>

#include "notifiers/destinations.h"
#include "notifiers/transient_state.h"
#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace regressbot::testing {

// A test of //net:dns_test that failed in run 42 of "nightly".
notifiers::News failing(const std::string& test, const std::string& error = "expected 2, got 3");

// `keys` is the body of a [[notifier]] table.
config::Notifier notifier_settings(const std::string& keys);

// One notifier, with real HTTP and a fake clock.
class Sender final : public notifiers::TransientState {
 public:
  explicit Sender(const std::string& keys) : notifier_(notifiers::make_notifier(notifier_settings(keys))) {}

  void send(const notifiers::Bulletin& bulletin);
  void send(const notifiers::News& news) { send({.id = "1", .news = {news}}); }

  // Empties the notifier's state, and returns the values that it had saved.
  std::map<std::string, std::string> forget() {
    issues.clear();
    return std::exchange(saved, {});
  }

  FakeClock clock;

 private:
  std::unique_ptr<notifiers::Notifier> notifier_;
};

}  // namespace regressbot::testing
