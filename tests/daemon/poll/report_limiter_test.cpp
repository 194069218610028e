#include "daemon/poll/report_limiter.h"

#include <atomic>
#include <deque>
#include <thread>

#include "tests/support/checks.h"
#include "tests/support/process.h"

namespace regressbot::testing {
namespace {

using Permit = daemon::ReportLimiter::Permit;

constexpr size_t large_report_bytes = 20'000'000;

// This thread holds every permit.
struct FullLimiter {
  FullLimiter() {
    while (held.size() < daemon::ReportLimiter::most_reports) {
      held.emplace_back(limiter).acquire(large_report_bytes, {});
    }
  }

  void finish_reading() {
    for (Permit& permit : held) {
      permit.finish_reading();
    }
  }

  std::jthread ask_for_one_more() {
    return std::jthread([this](const std::stop_token& stop) {
      error = error_of([&] { Permit(limiter).acquire(large_report_bytes, stop); });
      has_answer = true;
    });
  }

  daemon::ReportLimiter limiter;
  std::deque<Permit> held;
  std::string error;
  std::atomic<bool> has_answer = false;
};

TEST_CASE_FIXTURE(FullLimiter, "a large report waits for those that are being stored, and a small one does not") {
  finish_reading();
  std::jthread asker = ask_for_one_more();
  Permit(limiter).acquire(1000, {});
  CHECK_FALSE(eventually([&] { return has_answer.load(); }, std::chrono::milliseconds(100)));
  held.back().release();
  asker.join();
  CHECK(error == "");
}

TEST_CASE_FIXTURE(FullLimiter, "a stop ends the wait for a permit") {
  finish_reading();
  ask_for_one_more();
  CHECK(error == "the poll was stopped");
}

TEST_CASE_FIXTURE(FullLimiter, "polls that hang while they read their files keep no other out") {
  ask_for_one_more().join();
  CHECK(error == "");
}

}  // namespace
}  // namespace regressbot::testing
