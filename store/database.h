#pragma once

#include <filesystem>
#include <memory>

#include "core/errors.h"

namespace regressbot::store {

class Connection;

// The database cannot be used. The text names the file and says what to do.
class StoreError : public Error {
 public:
  StoreError(const std::string& message, bool may_pass) : Error(message), may_pass_(may_pass) {}

  // True for a lock or a full disk; false for a file that is damaged, read-only or of a newer format.
  bool may_pass() const { return may_pass_; }

 private:
  bool may_pass_;
};

// One connection, for one thread at a time. Any number of them, in any number of processes, may share a file.
// It is read and written through the classes beside it (Runs, Alerts, Outbox...), which are cheap to make and throw
// StoreError. Outside a Transaction each of their calls stands alone.
class Database {
 public:
  enum class Access {
    create,  // makes the file if there is none
    read,    // never makes or changes the file: none reads as an empty database
    copy,    // works on a private copy that is thrown away, for a dry run
  };

  explicit Database(const std::filesystem::path& file, Access access = Access::create);
  ~Database();

  // Writes a consistent copy, while others keep writing, and replaces `destination` only when the copy is whole.
  void back_up(const std::filesystem::path& destination);

  // Changes whenever another connection commits. Cheap enough to ask many times a second.
  int64_t change_count();

  // For the classes of this folder.
  Connection& connection() { return *connection_; }

 private:
  std::unique_ptr<Connection> connection_;
};

// What a write transaction is about. SQLite locks the whole file whichever it is. Naming it even so keeps every
// transaction fit for a database that lets writers of different sources work side by side.
class Lock {
 public:
  static Lock source(const std::string& name) { return Lock("source " + name); }  // its runs, names and alerts
  static Lock destination(const std::string& name) { return Lock("destination " + name); }  // what it was told
  static Lock everything() { return Lock("everything"); }

  bool covers(const Lock& other) const { return name_ == other.name_ || name_ == everything().name_; }
  const std::string& name() const { return name_; }

 private:
  explicit Lock(std::string name) : name_(std::move(name)) {}

  std::string name_;
};

// Rolls back unless committed. One made inside another joins it.
class Transaction {
 public:
  // To read: it sees one moment throughout.
  explicit Transaction(Database& database);

  // To write: it waits for its turn at the start, so it cannot lose a race later.
  Transaction(Database& database, const Lock& lock);

  ~Transaction();
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  void commit();

 private:
  Connection& connection_;
  bool is_outermost_;
};

// For between the transactions of a long job: pauses for as long as a waiting writer needs to take its turn.
void let_other_writers_in();

// Makes every connection of this process give up waiting for a lock, so that a daemon can stop at once.
// Safe to call from a signal handler.
void stop_waiting_for_locks();

}  // namespace regressbot::store
