#pragma once

#include <map>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "fetchers/fetcher.h"
#include "tests/support/checks.h"
#include "tests/support/fake_clock.h"
#include "tests/support/loopback_server.h"
#include "tests/support/scratch.h"

namespace regressbot::testing {

// Polls one source as `run --once` does: each poll has a new fetcher, and only the cursor is carried over.
class Watcher final : private fetchers::RunSink {
 public:
  // `settings` are the lines of a [[source]] table, without its name. Relative paths start at `folder`.
  explicit Watcher(std::string settings) : settings_(std::move(settings)) {}

  // Returns the runs that were taken, such as "41h 42 42a": the id, or # for none, and then h if it is historic,
  // a if it amends, + if it is a named part, and ! if it is broken. An error is left in `error`.
  std::string poll();

  // The same with a fetcher that lives on, as in the daemon.
  std::string poll_with(fetchers::Fetcher& fetcher, const std::stop_token& stop = {});

  std::unique_ptr<fetchers::Fetcher> fetcher();

  // What the real program tells the console on `run --once`, which must succeed. It keeps its own cursor and clock.
  std::string told_by_program() const;

  // "suite.test=passed suite.other=failed", with "variant:" before each that has one.
  std::string last_results() const;

  Scratch folder;
  FakeClock clock;
  Limits limits;
  fetchers::WaitForRoom wait_for_room = [](size_t, const std::stop_token&) {};
  std::string cursor;
  std::vector<Run> runs;  // of the last poll
  std::string error;
  std::optional<Duration> retry_after;

 private:
  void take(Run run, const std::string& new_cursor) override;
  void save(const std::string& new_cursor) override { cursor = new_cursor; }
  void progress(size_t done, size_t total) override { CHECK(done <= total); }

  std::string settings_;
  CurlHttp http_;
};

// A JUnit report with a test t1, t2... for each letter: Passed or Failed.
std::string junit_of(std::string_view letters, std::string_view suite = "app");

// A result page of the same tests, all started at that minute.
std::string page_of(std::string_view letters, int minute = 0, std::string_view label = "//app:test");

std::string zip_of(const std::map<std::string, std::string>& files);

// The key file of a service account whose tokens come from `token_url`.
std::string service_account_of(const std::string& token_url);

}  // namespace regressbot::testing
