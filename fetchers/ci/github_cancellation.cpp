#include "fetchers/ci/github_cancellation.h"

#include <algorithm>
#include <functional>
#include <vector>

#include <fmt/core.h>

#include "core/errors.h"
#include "core/json.h"
#include "core/utf8.h"
#include "fetchers/ci/github_list.h"
#include "fetchers/polling.h"

namespace regressbot::fetchers {
namespace {

// Each costs a request, and a superseded run may have hundreds. One that hung is among the longest.
constexpr size_t cancelled_jobs_asked = 3;

struct CancelledJob {
  std::string id;  // also that of its check run
  std::string name;
  Duration length{};
  bool timed_out = false;
};

// Longest first.
std::vector<CancelledJob> list_cancelled_jobs(const WebClient& web, const std::string& url,
                                              const std::stop_token& stop) {
  std::vector<CancelledJob> jobs;
  for_each_in_github_list(web, url, "jobs", stop, [&](const Json& job) {
    if (const std::string conclusion = json_text(job, "conclusion");
        conclusion == "cancelled" || conclusion == "timed_out") {
      jobs.push_back({.id = std::to_string(json_integer(job, "id").value_or(0)),
                      .name = shorten(printable(json_text(job, "name")), 200),
                      .length = time_between(json_text(job, "started_at"), json_text(job, "completed_at")),
                      .timed_out = conclusion == "timed_out"});
    }
  });
  std::ranges::stable_sort(jobs, std::greater(), &CancelledJob::length);
  return jobs;
}

Cancellation cancellation_of(const WebClient& web, const std::string& repository_url, const CancelledJob& job,
                             const std::stop_token& stop) {
  static const Pattern time_out("^The job .*has exceeded the maximum execution time");
  static const Pattern deliberate("^The run was cancell?ed by|^Cancell?ing since a higher priority");
  Cancellation cancellation;
  bool timed_out = job.timed_out;
  if (!timed_out) {
    const std::string url = fmt::format("{}/check-runs/{}/annotations?per_page=100", repository_url, job.id);
    for (const Json& annotation : web.get_json(url, stop)) {
      timed_out = timed_out || time_out.found_in(json_text(annotation, "message"));
      cancellation.is_deliberate = cancellation.is_deliberate || deliberate.found_in(json_text(annotation, "message"));
    }
  }
  return timed_out ? Cancellation{.time_out = fmt::format("the job \"{}\" timed out", job.name)} : cancellation;
}

}  // namespace

Cancellation explain_cancellation(const WebClient& web, const std::string& repository_url, const std::string& run,
                                  const std::stop_token& stop) {
  try {
    std::vector<CancelledJob> jobs =
        list_cancelled_jobs(web, fmt::format("{}/actions/runs/{}/jobs", repository_url, run), stop);
    jobs.resize(std::min(jobs.size(), cancelled_jobs_asked));
    for (const CancelledJob& job : jobs) {
      Cancellation cancellation = cancellation_of(web, repository_url, job, stop);
      if (cancellation.is_deliberate || !cancellation.time_out.empty()) {
        return cancellation;
      }
    }
  } catch (const UnavailableError& error) {
    if (error.retry_after() || stop.stop_requested()) {
      throw;
    }
  }
  return {};
}

}  // namespace regressbot::fetchers
