#include "store/results.h"

#include <algorithm>
#include <stdexcept>

#include "store/blocks.h"
#include "store/sqlite/connection.h"

namespace regressbot::store {
namespace {

template <typename Decode>
auto decoding(const Connection& connection, Decode decode) {
  try {
    return decode();
  } catch (const std::out_of_range& fault) {
    connection.fail_as_damaged(fault.what());
  }
}

// Removes from the front of `rest` the entries of that block, and returns them.
template <typename Entry>
std::span<const Entry> take_block(std::span<const Entry>& rest, uint32_t block) {
  const auto end = std::ranges::partition_point(rest, [&](const Entry& e) { return block_of(e.test) <= block; });
  const std::span<const Entry> taken(rest.begin(), end);
  rest = rest.subspan(taken.size());
  return taken;
}

}  // namespace

Results::Results(Database& database, std::string source)
    : connection_(database.connection()), source_(std::move(source)) {}

Catalog Results::load_catalog() const {
  std::vector<TestId> parents;
  std::vector<uint64_t> hashes;
  const size_t room =
      (connection_.integer("SELECT max(block) FROM names WHERE source = ?", source_) + 1) * ids_per_block;
  parents.reserve(room);
  hashes.reserve(room);
  Query row = connection_.query("SELECT keys FROM names WHERE source = ? ORDER BY block", source_);
  while (row.next()) {
    decoding(connection_, [&] { decode_keys(row.blob(0), parents, hashes); });
  }
  return {std::move(parents), std::move(hashes), [connection = &connection_, source = source_](uint32_t block) {
            Query names = connection->query("SELECT names FROM names WHERE source = ? AND block = ?", source, block);
            return decoding(*connection, [&] { return decode_names(names.next() ? names.blob(0) : ""); });
          }};
}

void Results::save_catalog(const Catalog& catalog, TestId first_new) {
  for (TestId id = first_new; id < catalog.size(); id = (block_of(id) + 1) * ids_per_block) {
    const std::vector<std::string>& names = catalog.names_in(block_of(id));
    const size_t first = block_of(id) * ids_per_block;
    connection_.execute("REPLACE INTO names VALUES (?, ?, ?, ?)", source_, block_of(id),
                        Blob{encode_keys(catalog.parents().subspan(first, names.size()),
                                         catalog.hashes().subspan(first, names.size()))},
                        Blob{encode_names(names)});
  }
}

RunResults Results::load(RunKey run) const {
  RunResults loaded;
  Query row = connection_.query("SELECT block, results, notes FROM results WHERE source = ? AND run = ? ORDER BY block",
                                source_, run);
  while (row.next()) {
    decoding(connection_, [&] {
      decode_results(row.blob(1), static_cast<uint32_t>(row.integer(0)), loaded.results);
      decode_notes(row.blob(2), loaded);
    });
  }
  return loaded;
}

std::vector<Result> Results::load_block(RunKey run, uint32_t block) const {
  std::vector<Result> results;
  Query row =
      connection_.query("SELECT results FROM results WHERE source = ? AND run = ? AND block = ?", source_, run, block);
  if (row.next()) {
    decoding(connection_, [&] { decode_results(row.blob(0), block, results); });
  }
  return results;
}

std::string Results::load_message(RunKey run, TestId test) const {
  RunResults notes;
  Query row = connection_.query("SELECT notes FROM results WHERE source = ? AND run = ? AND block = ?", source_, run,
                                block_of(test));
  if (row.next()) {
    decoding(connection_, [&] { decode_notes(row.blob(0), notes); });
  }
  return std::string(find_note(notes.messages, test));
}

void Results::save(RunKey run, const RunResults& results) {
  drop(run);
  std::span<const Result> rest = results.results;
  std::span<const Note> messages = results.messages;
  std::span<const Note> links = results.links;
  while (!rest.empty()) {
    const uint32_t block = block_of(rest.front().test);
    connection_.execute("INSERT INTO results VALUES (?, ?, ?, ?, ?)", source_, run, block,
                        Blob{encode_results(take_block(rest, block))},
                        Blob{encode_notes(take_block(messages, block), take_block(links, block))});
  }
}

void Results::drop(RunKey run) {
  connection_.execute("DELETE FROM results WHERE source = ? AND run = ?", source_, run);
  remove_derived(Derived::pace, run);
}

std::optional<std::string> Results::load_derived(Derived kind, RunKey run, const std::string& stamp) const {
  Query row = connection_.query("SELECT bytes FROM derived WHERE source = ? AND kind = ? AND run = ? AND stamp = ?",
                                source_, kind, run, stamp);
  if (!row.next()) {
    return std::nullopt;
  }
  return decoding(connection_, [&] { return decompress(row.blob(0)); });
}

void Results::save_derived(Derived kind, RunKey run, const std::string& stamp, std::string_view bytes) {
  connection_.execute("REPLACE INTO derived VALUES (?, ?, ?, ?, ?)", source_, kind, run, stamp, Blob{compress(bytes)});
}

std::vector<RunKey> Results::runs_with(Derived kind) const {
  std::vector<RunKey> runs;
  Query row = connection_.query("SELECT run FROM derived WHERE source = ? AND kind = ?", source_, kind);
  while (row.next()) {
    runs.push_back(static_cast<RunKey>(row.integer(0)));
  }
  return runs;
}

void Results::remove_derived(Derived kind, RunKey run) {
  connection_.execute("DELETE FROM derived WHERE source = ? AND kind = ? AND run = ?", source_, kind, run);
}

void Results::remove_other_stamps(Derived kind, const std::string& stamp) {
  connection_.execute("DELETE FROM derived WHERE source = ? AND kind = ? AND stamp != ?", source_, kind, stamp);
}

}  // namespace regressbot::store
