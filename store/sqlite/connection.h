#pragma once

// The thin layer over SQLiteCpp that the .cpp files of this folder share. Nothing outside it includes this.

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

#include "core/time.h"
#include "store/database.h"

namespace SQLite {
class Database;
class Statement;
class Exception;
}  // namespace SQLite

namespace regressbot::store {

struct Blob {
  std::string_view bytes;
};

// A statement with its parameters bound. It is reset when this object goes, so it holds no lock after that.
class Query {
 public:
  Query(Connection& connection, SQLite::Statement& statement) : connection_(connection), statement_(&statement) {}
  Query(Query&& other) noexcept;
  ~Query();

  // Steps to the next row; false at the end.
  bool next();

  bool is_null(int column) const;
  int64_t integer(int column) const;
  double real(int column) const;
  std::string text(int column) const { return std::string(blob(column)); }
  std::optional<std::string> optional_text(int column) const {
    return is_null(column) ? std::nullopt : std::optional(text(column));
  }
  std::string_view blob(int column) const;  // valid until `next`
  TimePoint time(int column) const { return TimePoint(Duration(integer(column))); }
  std::optional<TimePoint> optional_time(int column) const {
    return is_null(column) ? std::nullopt : std::optional(time(column));
  }

  template <typename Value>
  void bind(int index, const Value& value) {
    if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      bind_value(index, static_cast<int64_t>(value));
    } else if constexpr (std::is_same_v<Value, TimePoint>) {
      bind_value(index, static_cast<int64_t>(value.time_since_epoch().count()));
    } else {
      bind_value(index, value);
    }
  }

  template <typename Value>
  void bind(int index, const std::optional<Value>& value) {
    value ? bind(index, *value) : bind_null(index);
  }

 private:
  void bind_null(int index);
  void bind_value(int index, int64_t value);
  void bind_value(int index, double value);
  void bind_value(int index, std::string_view text);
  void bind_value(int index, Blob blob);  // not copied: it must outlive the query

  Connection& connection_;
  SQLite::Statement* statement_;
};

class Connection {
 public:
  // Opens `location` with SQLite's `flags`. Errors speak of `file`.
  Connection(std::filesystem::path file, const std::string& location, int flags);
  ~Connection();

  // Statements are kept by their text, so the same text cannot be in use twice at once.
  template <typename... Values>
  Query query(const std::string& sql, const Values&... values) {
    Query prepared(*this, statement(sql));
    [[maybe_unused]] int index = 0;
    (prepared.bind(++index, values), ...);
    return prepared;
  }

  template <typename... Values>
  void execute(const std::string& sql, const Values&... values) {
    query(sql, values...).next();
  }

  // The first column of the first row, or 0.
  template <typename... Values>
  int64_t integer(const std::string& sql, const Values&... values) {
    Query row = query(sql, values...);
    return row.next() ? row.integer(0) : 0;
  }

  // Hands out `count` unused ids of that table in a row, and returns the first.
  int64_t take_ids(std::string_view table, size_t count = 1) {
    return integer("UPDATE counters SET last = last + ?1 WHERE name = ?2 RETURNING last - ?1 + 1", count, table);
  }

  // Calls `decode`, which throws std::out_of_range on bytes that we never wrote.
  template <typename Decode>
  auto decoding(Decode decode) const {
    try {
      return decode();
    } catch (const std::out_of_range& fault) {
      fail_as_damaged(fault.what());
    }
  }

  void execute_script(const std::string& sql);
  void copy_into(Connection& other);
  bool is_in_transaction() const;

  // The lock that the open transaction named. `require_lock` throws std::logic_error unless that covers `needed`.
  void set_lock(std::optional<Lock> lock) { lock_ = std::move(lock); }
  void require_lock(const Lock& needed) const;

  const std::filesystem::path& file() const { return file_; }

  [[noreturn]] void fail(const SQLite::Exception& error) const;
  [[noreturn]] void fail_as_damaged(std::string_view cause) const;

 private:
  SQLite::Statement& statement(const std::string& sql);

  std::filesystem::path file_;
  std::optional<Lock> lock_;
  std::unique_ptr<SQLite::Database> database_;
  std::unordered_map<std::string, std::unique_ptr<SQLite::Statement>> statements_;
};

}  // namespace regressbot::store
