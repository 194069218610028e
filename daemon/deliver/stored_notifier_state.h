#pragma once

#include <string>
#include <vector>

#include "notifiers/notifier.h"
#include "store/delivery_log.h"
#include "store/saved_state.h"

namespace regressbot::daemon {

// Keeps one notifier's state in the database, which notifiers may not reach themselves.
class StoredNotifierState final : public notifiers::NotifierState {
 public:
  StoredNotifierState(store::Database& database, const std::string& destination)
      : database_(database),
        destination_(destination),
        log_(database, destination),
        values_(database, "notifier/" + destination) {}

  std::string get(const std::string& key) const override { return values_.get(key).value_or(""); }
  void put(const std::string& key, const std::string& value) override { values_.put(key, value); }

  void write_together(const std::function<void()>& write) override {
    store::Transaction transaction(database_, store::Lock::destination(destination_));
    write();
    transaction.commit();
  }

  std::vector<int64_t> issues_of(const std::string& repo, AlertId alert) const override {
    return log_.issues_of(repo, alert);
  }
  void add_issue(const std::string& repo, AlertId alert, int64_t number) override {
    log_.add_issue(repo, alert, number);
  }
  void remove_issue(const std::string& repo, AlertId alert, int64_t number) override {
    log_.remove_issue(repo, alert, number);
  }

 private:
  store::Database& database_;
  std::string destination_;
  store::DeliveryLog log_;
  store::SavedState values_;
};

}  // namespace regressbot::daemon
