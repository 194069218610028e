#include "store/derived.h"

#include "store/blocks.h"
#include "store/sqlite/connection.h"

namespace regressbot::store {
namespace {

std::vector<RunKey> run_keys_in(Query rows) {
  std::vector<RunKey> runs;
  while (rows.next()) {
    runs.push_back(static_cast<RunKey>(rows.integer(0)));
  }
  return runs;
}

}  // namespace

Derived::Entry::Entry(Kind of, RunKey after, std::string_view plain_bytes)
    : kind(of), run(after), compressed(compress(plain_bytes)) {}

std::optional<std::string> Derived::load(Kind kind, RunKey run) const {
  Query row = connection_.query(
      "SELECT bytes FROM derived WHERE source = ? AND stream = ? AND kind = ? AND run = ? AND stamp = ?", source_,
      stream_, kind, run, stamp_);
  if (!row.next()) {
    return std::nullopt;
  }
  return connection_.decoding([&] { return decompress(row.blob(0)); });
}

void Derived::save(const Entry& entry) {
  remove(entry.kind, entry.run);
  connection_.execute("INSERT INTO derived VALUES (?, ?, ?, ?, ?, ?)", source_, stream_, entry.kind, entry.run, stamp_,
                      Blob{entry.compressed});
}

void Derived::remove(Kind kind, RunKey run) {
  connection_.require_lock(Lock::source(source_));
  connection_.execute("DELETE FROM derived WHERE source = ? AND stream = ? AND kind = ? AND run = ? AND stamp = ?",
                      source_, stream_, kind, run, stamp_);
}

std::vector<RunKey> Derived::checkpoints() const {
  return run_keys_in(
      connection_.query("SELECT run FROM derived WHERE source = ? AND stream = ? AND kind = ? AND stamp = ?", source_,
                        stream_, Kind::checkpoint, stamp_));
}

std::vector<RunKey> Derived::checkpoints_of_any_stamp() const {
  return run_keys_in(connection_.query("SELECT DISTINCT run FROM derived WHERE source = ? AND stream = ? AND kind = ?",
                                       source_, stream_, Kind::checkpoint));
}

void Derived::remove_all_of(RunKey run) {
  connection_.require_lock(Lock::source(source_));
  connection_.execute("DELETE FROM derived WHERE source = ? AND stream = ? AND kind IN (?, ?) AND run = ?", source_,
                      stream_, Kind::checkpoint, Kind::pace, run);
}

bool Derived::has_other_stamps() const {
  return connection_.integer("SELECT 1 FROM derived WHERE source = ? AND stream = ? AND stamp != ? LIMIT 1", source_,
                             stream_, stamp_) != 0;
}

void Derived::remove_other_stamps() {
  connection_.require_lock(Lock::source(source_));
  connection_.execute("DELETE FROM derived WHERE source = ? AND stream = ? AND stamp != ?", source_, stream_, stamp_);
}

}  // namespace regressbot::store
