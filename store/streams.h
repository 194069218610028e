#pragma once

#include <string>
#include <vector>

#include "core/model/results.h"
#include "core/time.h"
#include "store/database.h"

namespace regressbot::store {

struct Stream {
  StreamId id = whole_source;
  std::string variant;
  int64_t revision = 0;         // rises whenever its runs change, so that work done outside the lock can be checked
  int64_t runs_at_arrival = 0;  // how many runs the source had when this stream last got one
};

// The streams of one source.
class Streams {
 public:
  Streams(Database& database, std::string source) : connection_(database.connection()), source_(std::move(source)) {}

  // In order of id, which puts `whole_source` last.
  std::vector<Stream> list() const;
  int64_t revision(StreamId id) const;

  // Both raise the revision. The first adds the stream if it is new.
  void note_arrival(StreamId id, std::string_view variant, int64_t source_runs);
  void note_change(StreamId id);

 private:
  Connection& connection_;
  std::string source_;
};

}  // namespace regressbot::store
