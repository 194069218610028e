#pragma once

#include <map>
#include <sstream>
#include <string>

#include "notifiers/destinations.h"
#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"

namespace regressbot::testing {

// A test of //net:dns_test that failed in run 42 of "nightly".
notifiers::News failing(const std::string& test, const std::string& error = "expected 2, got 3");

// `keys` is the body of a [[notifier]] table.
config::Notifier notifier_settings(const std::string& keys);

// One notifier, with real HTTP and a fake clock.
class Sender final : public notifiers::NotifierState {
 public:
  explicit Sender(const std::string& keys) : notifier_(notifiers::make_notifier(notifier_settings(keys))) {}

  void send(const notifiers::Bulletin& bulletin);
  void send(const notifiers::News& news) { send({.id = "1", .news = {news}}); }

  std::string get(const std::string& key) const override { return saved.contains(key) ? saved.at(key) : ""; }
  void put(const std::string& key, const std::string& value) override { saved[key] = value; }

  FakeClock clock;
  std::map<std::string, std::string> saved;

 private:
  std::unique_ptr<notifiers::Notifier> notifier_;
};

}  // namespace regressbot::testing
