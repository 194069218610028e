#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "config/config.h"
#include "core/clock.h"
#include "core/http.h"
#include "core/model/report.h"

namespace regressbot::fetchers {

// Returns when there is room in memory for a report of this many bytes. Throws UnavailableError at `stop`.
// The poll gives the room back when it hands in a run or sends a request. So fetch everything first, and read it after.
using WaitForRoom = std::function<void(size_t bytes, const std::stop_token& stop)>;

// What a fetcher may use of the outside world.
struct FetchEnv {
  Http& http;
  Clock& clock;
  Limits limits;
  // To be called before a report is read from anywhere but a reply, for which `http` has done so.
  WaitForRoom wait_for_room = [](size_t, const std::stop_token&) {};
};

// Where one poll puts what it finds.
class RunSink {
 public:
  virtual ~RunSink() = default;

  // Stores and judges `run` and saves `cursor`, both or neither. Give runs oldest first.
  // Throws InputError if the run is refused, as one without results is.
  virtual void take(Run run, const std::string& cursor) = 0;

  virtual void save(const std::string& cursor) = 0;

  // How far a backlog has come.
  virtual void progress(size_t done, size_t total) = 0;
};

// One source of runs. All that it must remember between polls goes in the cursor, which is stored, so holds no secret.
class Fetcher {
 public:
  virtual ~Fetcher() = default;

  // Gives `sink` the runs that are new since `cursor`, which is empty at first.
  // Throws an Error if the source cannot be read; what the sink took before that stays taken.
  virtual void poll(const std::string& cursor, RunSink& sink, const std::stop_token& stop) = 0;

  // The newest runs that the source matches, newest first, for `check --send`. Their reports may be left empty.
  virtual std::vector<Run> latest_runs(size_t count) = 0;
};

// Refuses an unknown type or key. Needs no environment variable.
void check_source_keys(const config::Source& source);

// Reads the source's own settings, and throws InputError if they are wrong. Null for a `push` source.
std::unique_ptr<Fetcher> make_fetcher(const config::Source& source, const FetchEnv& env);

// The same for the runs of its pull or merge requests. Null unless it sets `pull_requests`.
std::unique_ptr<Fetcher> make_pull_request_fetcher(const config::Source& source, const FetchEnv& env);

}  // namespace regressbot::fetchers
