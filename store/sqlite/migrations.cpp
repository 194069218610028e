#include "store/sqlite/migrations.h"

#include <array>

#include <fmt/core.h>

#include "store/sqlite/connection.h"

namespace regressbot::store {
namespace {

constexpr int64_t application_id = 0x52424F54;  // "RBOT"

}  // namespace

std::span<const Migration> migrations() {
  static constexpr std::array steps{create_format_1, migrate_to_format_2, migrate_to_format_3};
  return steps;
}

size_t read_format(Connection& connection, std::span<const Migration> steps) {
  Query row = connection.query(
      "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) "
      "FROM pragma_user_version, pragma_application_id");
  row.next();
  const auto format = static_cast<size_t>(row.integer(0));
  const std::string file = connection.file().string();
  if (format > steps.size()) {
    throw StoreError(fmt::format("{}: the database has format {}, from a newer regressbot, and this one reads up to "
                                 "format {}; it was left as it is",
                                 file, format, steps.size()),
                     false);
  }
  if (row.integer(1) != application_id && (format > 0 || row.integer(2) > 0)) {
    throw StoreError(fmt::format("{}: this is another program's database; it was left as it is", file), false);
  }
  if (format == 0 && row.integer(2) > 0) {
    connection.fail_as_damaged("it has tables but no format version");
  }
  return format;
}

void migrate(Database& database, std::span<const Migration> steps) {
  Connection& connection = database.connection();
  if (read_format(connection, steps) == steps.size()) {
    return;
  }
  Transaction transaction(database, Lock::everything());
  // Read again under the lock: another process may have got there first.
  for (const Migration step : steps.subspan(read_format(connection, steps))) {
    step(database);
  }
  connection.execute_script(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, steps.size()));
  transaction.commit();
}

}  // namespace regressbot::store
