#pragma once

#include <span>
#include <string_view>

#include "store/database.h"

namespace regressbot::store {

// The SQL that takes a database from format N to N + 1, from an empty file on. A released step never changes.
std::span<const std::string_view> migrations();

// The format of the file, 0 if it is empty. Throws StoreError if it is not ours or is newer than `steps` reach.
size_t read_format(Connection& connection, std::span<const std::string_view> steps);

// Applies the steps that the database lacks, all or none.
void migrate(Database& database, std::span<const std::string_view> steps);

}  // namespace regressbot::store
