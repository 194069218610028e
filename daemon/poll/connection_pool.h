#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "store/database.h"

namespace regressbot::daemon {

// Lends database connections, so that polls work side by side, and one that waits for its source holds none.
// Thread-safe.
class ConnectionPool {
 public:
  // Gives the connection back when it ends, which must be before the pool does.
  using Lease = std::unique_ptr<store::Database, std::function<void(store::Database*)>>;

  // Opens the first connection, and throws as that does. A private copy has no other, so its users take turns.
  explicit ConnectionPool(std::filesystem::path file, store::Database::Access access = store::Database::Access::create);

  // Opens a connection if none is idle, or waits if too many are lent.
  Lease borrow();

 private:
  void take_back(std::unique_ptr<store::Database> connection);

  const std::filesystem::path file_;
  const store::Database::Access access_;

  std::mutex mutex_;  // guards all below
  std::condition_variable returned_;
  std::vector<std::unique_ptr<store::Database>> idle_;
  size_t lent_ = 0;
};

}  // namespace regressbot::daemon
