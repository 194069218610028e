#pragma once

#include <span>

#include "store/database.h"

namespace regressbot::store {

// Takes a database from one format to the next. A released step never changes.
using Migration = void (*)(Database&);

void create_format_1(Database& database);
void migrate_to_format_2(Database& database);
void migrate_to_format_3(Database& database);

// A part of format 2.
void move_delivery_state_to_tables(Database& database);

// In order, from an empty file on.
std::span<const Migration> migrations();

// The format of the file, 0 if it is empty. Throws StoreError if it is not ours or is newer than `steps` reach.
size_t read_format(Connection& connection, std::span<const Migration> steps);

// Applies the steps that the database lacks, all or none.
void migrate(Database& database, std::span<const Migration> steps);

}  // namespace regressbot::store
