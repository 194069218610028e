#include <numeric>
#include <set>

#include <rapidcheck.h>

#include "store/alerts.h"
#include "store/names.h"
#include "store/results.h"
#include "store/runs.h"
#include "store/saved_state.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/migrations.h"
#include "tests/support/checks.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {
namespace {

using store::Database;
using store::Transaction;

constexpr RunKey first_key{1};

RunResults any_results() {
  RunResults run;
  for (const TestId id :
       *rc::gen::container<std::set<TestId>>(rc::gen::resize(100, rc::gen::inRange<TestId>(0, 3 * ids_per_block)))) {
    run.results.push_back({.test = id,
                           .time = Elapsed(*rc::gen::arbitrary<int>() / 997.0),
                           .shard = *rc::gen::arbitrary<uint16_t>(),
                           .status = static_cast<Status>(*rc::gen::inRange(0, 5)),
                           .cached = *rc::gen::arbitrary<bool>(),
                           .incomplete = *rc::gen::arbitrary<bool>(),
                           .benchmark = *rc::gen::arbitrary<bool>()});
    if (id % 3 == 0) {
      (id % 2 == 0 ? run.messages : run.links).push_back({id, *rc::gen::arbitrary<std::string>()});
    }
  }
  return run;
}

}  // namespace

TEST_CASE("any results read back as they were stored") {
  const Scratch folder;
  Database database(folder / "none.db", Database::Access::copy);
  const Transaction transaction(database, store::Lock::source("ci"));
  CHECK(rc::check([&] {
    const RunResults run = any_results();
    store::Results(database, "ci", 0).save(first_key, run);
    RC_ASSERT(store::Results(database, "ci").load(first_key) == run);
  }));
}

TEST_CASE("names of any bytes keep their ids as the catalog grows from block to block") {
  const Scratch folder;
  Database database(folder / "bot.db");
  const Transaction transaction(database, store::Lock::source("ci"));
  store::Names names(database, "ci");
  const auto name = [](TestId id) { return std::string("t\0\xFF", 3) + std::to_string(id); };
  for (const TestId size : {10U, ids_per_block, ids_per_block + 1, 2 * ids_per_block + 5}) {
    Catalog catalog = names.load();
    const TestId known = catalog.next_id();
    for (TestId id = 0; id < size; ++id) {
      REQUIRE(catalog.find_or_add(no_test, name(id)) == id);
    }
    names.save(catalog, known);
  }
  CHECK(names.load().name_of(ids_per_block + 7) == name(ids_per_block + 7));

  std::vector<TestId> dropped(ids_per_block + 3);
  std::iota(dropped.begin(), dropped.end(), ids_per_block - 1);
  names.drop(names.load(), dropped);
  Catalog rest = names.load();
  CHECK(rest.ids().size() == ids_per_block + 2);
  CHECK(rest.name_of(2 * ids_per_block + 3) == name(2 * ids_per_block + 3));
  CHECK(rest.find_or_add(no_test, name(ids_per_block)) == 2 * ids_per_block + 5);
}

TEST_CASE("a source's history is written only in a transaction that names it") {
  const Scratch folder;
  Database database(folder / "bot.db");
  store::StoredRun run{.info = {.id = "1"}};
  CHECK_THROWS_AS(store::Runs(database, "ci").put(run), std::logic_error);
  const Transaction transaction(database, store::Lock::source("nightly"));
  CHECK_THROWS_AS(store::Runs(database, "ci").put(run), std::logic_error);
  run.info.key = store::Runs(database, "nightly").new_key();
  store::Runs(database, "nightly").put(run);
  CHECK(store::Runs(database, "nightly").find("1").value().info.key == first_key);
}

TEST_CASE("the store hands out each id once") {
  const Scratch folder;
  Database one(folder / "bot.db");
  Database other(folder / "bot.db");
  CHECK(store::Alerts(one).new_finding_ids(3) == 1);
  CHECK(store::Alerts(other).new_finding_ids(1) == 4);
  CHECK(store::Alerts(other).new_alert_ids(1) == 1);
}

TEST_CASE("what is not committed never happened") {
  const Scratch folder;
  Database database(folder / "bot.db");
  {
    const Transaction outer(database, store::Lock::destination("chat"));
    Transaction inner(database, store::Lock::destination("chat"));
    store::SavedState(database, "chat").put("thread", "1");
    inner.commit();
  }
  CHECK_FALSE(store::SavedState(database, "chat").get("thread"));
}

TEST_CASE("reading makes no file, and a dry run changes none") {
  const Scratch folder;
  Database absent(folder / "bot.db", Database::Access::read);
  CHECK(store::Runs(absent, "ci").count() == 0);
  CHECK(std::filesystem::is_empty(folder.path()));
  Database real(folder / "bot.db");
  store::SavedState(real, "chat").put("thread", "1");
  Database copy(folder / "bot.db", Database::Access::copy);
  CHECK(store::SavedState(copy, "chat").get("thread") == "1");
  store::SavedState(copy, "chat").put("thread", "2");
  CHECK(store::SavedState(real, "chat").get("thread") == "1");
}

TEST_CASE("a file of a newer format or of another program is refused, untouched") {
  for (const auto& each : {std::pair{"PRAGMA user_version = 99", "from a newer regressbot"},
                           {"PRAGMA application_id = 7", "another program's"}}) {
    const Scratch folder;
    Database(folder / "bot.db").connection().execute_script(each.first);
    const std::string before = contents_of(folder / "bot.db");
    CHECK_CONTAINS(error_of([&] { const Database database(folder / "bot.db"); }), each.second);
    CHECK(contents_of(folder / "bot.db") == before);
  }
}

TEST_CASE("a block that rotted is reported as damage, not read as results") {
  const Scratch folder;
  Database database(folder / "bot.db");
  const Transaction transaction(database, store::Lock::source("ci"));
  store::Results results(database, "ci", 0);
  results.save(first_key, {.results = {{.test = 2, .status = Status::passed}}});
  database.connection().execute_script(
      "UPDATE results SET results = substr(results, 1, length(results) - 4) || 'rust'");
  CHECK_CONTAINS(error_of([&] { results.load(first_key); }), "bot.db: the database is damaged");
}

TEST_CASE("migrations apply in order, all or none") {
  const Scratch folder;
  Database database(folder / "bot.db");
  std::vector<store::Migration> steps(store::migrations().begin(), store::migrations().end());
  steps.push_back([](Database& old) { old.connection().execute("CREATE TABLE later (x)"); });
  steps.push_back([](Database& old) { old.connection().execute("INSERT INTO nowhere VALUES (1)"); });
  CHECK_THROWS_AS(store::migrate(database, steps), store::StoreError);
  CHECK(store::read_format(database.connection(), steps) == store::migrations().size());
  steps.back() = [](Database& old) { old.connection().execute("INSERT INTO later VALUES (7)"); };
  store::migrate(database, steps);
  CHECK(database.connection().integer("SELECT x FROM later") == 7);
}

}  // namespace regressbot::testing
