#include "store/sqlite/connection.h"

#include <atomic>
#include <thread>
#include <utility>

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/core.h>
#include <sqlite3.h>

namespace regressbot::store {
namespace {

constexpr Duration lock_patience = std::chrono::seconds(30);
constexpr Duration lock_retry_interval = std::chrono::milliseconds(10);

std::atomic<bool> is_stopping = false;

int wait_for_lock(void* /*context*/, int tries) {
  if (is_stopping || tries * lock_retry_interval >= lock_patience) {
    return 0;
  }
  std::this_thread::sleep_for(lock_retry_interval);
  return 1;
}

template <typename Action>
decltype(auto) guarded(const Connection& connection, Action action) {
  try {
    return action();
  } catch (const SQLite::Exception& error) {
    connection.fail(error);
  }
}

}  // namespace

void let_other_writers_in() { std::this_thread::sleep_for(3 * lock_retry_interval); }

void stop_waiting_for_locks() { is_stopping = true; }

Query::Query(Query&& other) noexcept
    : connection_(other.connection_), statement_(std::exchange(other.statement_, nullptr)) {}

Query::~Query() {
  if (statement_ != nullptr) {
    statement_->tryReset();
  }
}

bool Query::next() {
  return guarded(connection_, [&] { return statement_->executeStep(); });
}

bool Query::is_null(int column) const { return statement_->isColumnNull(column); }
int64_t Query::integer(int column) const { return statement_->getColumn(column).getInt64(); }
double Query::real(int column) const { return statement_->getColumn(column).getDouble(); }

std::string_view Query::blob(int column) const {
  const SQLite::Column value = statement_->getColumn(column);
  const auto* bytes = static_cast<const char*>(value.getBlob());
  return {bytes, static_cast<size_t>(value.getBytes())};
}

void Query::bind_null(int index) { statement_->bind(index); }
void Query::bind_value(int index, int64_t value) { statement_->bind(index, value); }
void Query::bind_value(int index, double value) { statement_->bind(index, value); }
void Query::bind_value(int index, std::string_view text) { statement_->bind(index, std::string(text)); }

void Query::bind_value(int index, Blob blob) {
  const void* bytes = blob.bytes.empty() ? "" : blob.bytes.data();  // a null pointer would bind NULL
  guarded(connection_, [&] { statement_->bindNoCopy(index, bytes, static_cast<int>(blob.bytes.size())); });
}

Connection::Connection(std::filesystem::path file, const std::string& location, int flags) : file_(std::move(file)) {
  database_ = guarded(*this, [&] { return std::make_unique<SQLite::Database>(location, flags); });
  sqlite3_busy_handler(database_->getHandle(), wait_for_lock, nullptr);
}

Connection::~Connection() = default;

SQLite::Statement& Connection::statement(const std::string& sql) {
  std::unique_ptr<SQLite::Statement>& kept = statements_[sql];
  if (!kept) {
    kept = guarded(*this, [&] { return std::make_unique<SQLite::Statement>(*database_, sql); });
  }
  return *kept;
}

void Connection::execute_script(const std::string& sql) {
  guarded(*this, [&] { database_->exec(sql); });
}

void Connection::copy_into(Connection& other) {
  guarded(other, [&] {
    if (const int code = SQLite::Backup(*other.database_, *database_).executeStep(); code != SQLITE_DONE) {
      throw SQLite::Exception(sqlite3_errstr(code), code);
    }
  });
}

bool Connection::is_in_transaction() const { return sqlite3_get_autocommit(database_->getHandle()) == 0; }

void Connection::require_lock(const Lock& needed) const {
  if (!is_in_transaction() || !lock_ || !lock_->covers(needed)) {
    throw std::logic_error("a write is outside a transaction on " + needed.name());
  }
}

void Connection::fail_as_damaged(std::string_view cause) const {
  throw StoreError(fmt::format("{}: the database is damaged ({}); restore a backup, or move it away to start anew",
                               file_.string(), cause),
                   false);
}

void Connection::fail(const SQLite::Exception& error) const {
  const auto because = [&](std::string_view cause, bool may_pass) {
    return StoreError(fmt::format("{}: {} ({})", file_.string(), cause, error.what()), may_pass);
  };
  switch (error.getErrorCode() & 0xFF) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
      throw because("another program keeps the database locked; nothing was changed", true);
    case SQLITE_FULL:
      throw because("the disk is full; nothing was changed", true);
    case SQLITE_IOERR:
      throw because("the database cannot be read or written, perhaps because the disk is full", true);
    case SQLITE_READONLY:
    case SQLITE_PERM:
      throw because("the database or its folder is read-only for this user", false);
    case SQLITE_CANTOPEN:
      throw because("the database cannot be opened; check that its folder exists and that this user may write there",
                    false);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      fail_as_damaged(error.what());
    default:
      throw because("the database refused a statement", false);
  }
}

}  // namespace regressbot::store
