#include "daemon/judge/backlog.h"

#include <span>
#include <utility>

#include "core/bytes.h"
#include "daemon/judge/arrival/run_identity.h"
#include "rules/identity/renumber.h"
#include "store/blocks.h"
#include "store/names.h"

namespace regressbot::daemon {

void PackedBacklog::add(Run run, const config::Source& source, const Limits& limits) {
  run.historic = true;
  PreparedRun prepared = prepare_run(std::move(run), names_, source, limits);
  ByteWriter writer;
  writer.raw(std::span<const Result>(std::exchange(prepared.indexed.results.results, {})));
  runs_.push_back({std::move(prepared), store::compress(writer.take())});
}

PreparedRun PackedBacklog::unpack(size_t index, Catalog& catalog) const {
  PreparedRun run = runs_[index].run;
  run.indexed.results.results = ByteReader(store::decompress(runs_[index].results)).raw<Result>();
  rules::renumber(run.indexed, names_, catalog);
  return run;
}

void PackedBacklog::check_against(store::Database& database, const std::string& source) const {
  const store::Transaction snapshot(database);
  Catalog catalog = store::Names(database, source).load();
  for (size_t index = 0; index < runs_.size(); ++index) {
    if (store::Runs(database, source).find(runs_[index].run.indexed.info.id)) {
      identify_run(unpack(index, catalog), source, database);
    }
  }
}

}  // namespace regressbot::daemon
