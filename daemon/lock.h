#pragma once

#include <filesystem>

namespace regressbot::daemon {

// Keeps a second daemon off a database, as the two would each deliver every message. The lock is on a byte of the
// database itself that SQLite never locks, so it needs no other file, and it goes when the process dies.
//
// Closing any descriptor of a file drops all of the process's POSIX locks on it, SQLite's among them. So this must
// outlive every connection of the process to that database.
class DaemonLock {
 public:
  // Makes the file if there is none. Throws InputError if another process holds the lock.
  explicit DaemonLock(const std::filesystem::path& database);
  ~DaemonLock();
  DaemonLock(const DaemonLock&) = delete;
  DaemonLock& operator=(const DaemonLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace regressbot::daemon
