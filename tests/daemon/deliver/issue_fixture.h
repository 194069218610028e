#pragma once

#include <algorithm>

#include "tests/daemon/deliver/courier_fixture.h"
#include "tests/daemon/judge/judge_fixture.h"

namespace regressbot::testing {

// A courier whose one destination is the stand-in for GitHub.
struct IssueFixture : CourierFixture {
  IssueFixture() { configure(github.config()); }

  AlertId file(const Tests& tests = {"pays"}) {
    const AlertId id = raise(tests);
    REQUIRE(deliver());
    return id;
  }

  void fix(AlertId id, Resolution resolution = Resolution::recovered) {
    resolve(id, resolution);
    REQUIRE(deliver());
  }

  // Gives the real judge a run for each letter, in which the test "dns" has that status.
  void judge_runs(std::string_view letters, bool are_historic = false, double seconds = 1) {
    daemon::Judge judge(config, *database, clock);
    for (const char letter : letters) {
      clock.advance(std::chrono::seconds(1));
      Run run = net_run(letter, "", seconds);
      run.historic = are_historic;
      judge.take(config.sources.front(), std::move(run));
    }
    if (are_historic) {
      judge.summarize_backlog(config.sources.front());
    }
    REQUIRE(deliver());
  }

  // As "closed open".
  std::string states() const {
    Tests all;
    std::ranges::transform(github.issues(), std::back_inserter(all), &GithubIssue::state);
    return join(all, " ");
  }

  // The nth write from now is carried out, and answered with an error.
  void lose_reply(int nth) {
    github.intercept([nth](const Received& request, Answer& answer) mutable {
      if (request.method != "GET" && --nth == 0) {
        answer = {502, "Bad Gateway"};
      }
    });
  }
};

}  // namespace regressbot::testing
