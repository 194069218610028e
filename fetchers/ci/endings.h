#pragma once

#include "fetchers/ci/build.h"

// What the way a build ended means for its results.
namespace regressbot::fetchers {

// How long a source's latest builds took. 0 if unknown.
struct RecentLengths {
  Duration passed{};
  Duration cancelled{};  // of the build just before, if that was cancelled or timed out
};

// Takes a cancelled build for a time-out if it lasted as long as the cancelled one before it, and longer than a build
// that passes. Give it builds oldest first.
void recognise_time_out(Build& build, RecentLengths& recent);

// Keeps the tests that the build did not reach from being missing, and gives it a `breakage` if it failed with none.
// A time-out that no failed test explains becomes a failed test itself.
void allow_for_ending(Build& build);

}  // namespace regressbot::fetchers
