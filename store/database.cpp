#include "store/database.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include "core/log.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/migrations.h"

namespace regressbot::store {
namespace {

constexpr int open_existing = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
constexpr int open_or_create = open_existing | SQLITE_OPEN_CREATE;

// SQLite answers "locked" without waiting when two connections switch a new file to WAL at the same moment.
void switch_to_wal(Connection& connection) {
  for (int tries_left = 3;; --tries_left) {
    try {
      connection.execute_script("PRAGMA journal_mode = WAL");
      return;
    } catch (const StoreError& error) {
      if (!error.may_pass() || tries_left == 0) {
        throw;
      }
      connection.execute_script("BEGIN IMMEDIATE; COMMIT");
    }
  }
}

// A database that SQLite keeps in a temporary file of its own and removes on closing.
std::unique_ptr<Connection> private_copy(const std::filesystem::path& file, Connection* original) {
  auto copy = std::make_unique<Connection>(file, "", open_or_create);
  if (original != nullptr) {
    original->copy_into(*copy);
  }
  return copy;
}

}  // namespace

Database::Database(const std::filesystem::path& file, Access access) {
  std::error_code failure;
  if (access == Access::create && file.has_parent_path()) {
    std::filesystem::create_directories(file.parent_path(), failure);  // opening reports what stands in the way
  }
  size_t format = 0;
  if (access == Access::create || std::filesystem::exists(file, failure) || failure) {
    const int flags = access == Access::create ? open_or_create : open_existing;
    connection_ = std::make_unique<Connection>(file, std::filesystem::absolute(file).string(), flags);
    format = read_format(*connection_, migrations());
  }
  if (access == Access::create) {
    switch_to_wal(*connection_);
    // FULL, so that a power cut cannot take back a run that we have told its sender we hold.
    connection_->execute_script("PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432");
  } else if (access == Access::copy || format < migrations().size()) {
    connection_ = private_copy(file, format == 0 ? nullptr : connection_.get());
  }
  migrate(*this, migrations());
  if (access == Access::read) {
    connection_->execute_script("PRAGMA query_only = ON");
  }
}

Database::~Database() = default;

void Database::back_up(const std::filesystem::path& destination) {
  std::error_code failure;
  if (std::filesystem::equivalent(destination, connection_->file(), failure)) {
    throw InputError(fmt::format("{}: this is the database itself; name another file", destination.string()));
  }
  const std::string unfinished =
      fmt::format("{}.{}.partial", std::filesystem::absolute(destination).string(), getpid());
  try {
    {
      Connection copy(destination, unfinished, open_or_create);
      connection_->copy_into(copy);
    }
    std::filesystem::rename(unfinished, destination, failure);
    if (failure) {
      throw StoreError(fmt::format("{}: {}", destination.string(), failure.message()), false);
    }
  } catch (const StoreError&) {
    std::filesystem::remove(unfinished, failure);
    throw;
  }
}

int64_t Database::change_count() { return connection_->integer("PRAGMA data_version"); }

Transaction::Transaction(Database& database)
    : connection_(database.connection()), is_outermost_(!connection_.is_in_transaction()) {
  if (is_outermost_) {
    connection_.execute("BEGIN");
    connection_.set_lock(std::nullopt);
  }
}

Transaction::Transaction(Database& database, const Lock& lock)
    : connection_(database.connection()), is_outermost_(!connection_.is_in_transaction()) {
  if (is_outermost_) {
    connection_.execute("BEGIN IMMEDIATE");
    connection_.set_lock(lock);
  }
  connection_.require_lock(lock);
}

Transaction::~Transaction() {
  try {
    if (is_outermost_ && connection_.is_in_transaction()) {
      connection_.execute("ROLLBACK");
    }
  } catch (const std::exception& error) {
    logging::write(logging::Level::warning, error.what());
  }
}

void Transaction::commit() {
  if (is_outermost_) {
    connection_.execute("COMMIT");
    is_outermost_ = false;
  }
}

}  // namespace regressbot::store
