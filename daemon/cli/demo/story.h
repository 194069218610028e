#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// The made-up project that the demo watches: a web shop with three test targets.
namespace regressbot::cli::story {

// Runs up to this one are healthy, and give the rules their baseline.
inline constexpr int last_quiet_run = 14;
inline constexpr int last_run = 23;

// What the shop's CI shows after that run, by path.
std::map<std::string, std::string> pages_of(int run);

// What the shop's developers did just before that run; "" if nothing.
std::string_view event_before(int run);

struct PullRequest {
  int number = 0;
  std::string_view event;
  std::string report;  // JUnit, of the one target that it touches
};

// Those whose jobs end just after that run.
std::vector<PullRequest> pull_requests_after(int run);

}  // namespace regressbot::cli::story
