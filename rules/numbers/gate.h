#pragma once

#include <cstddef>

// What the gate excuses, and who is in quarantine.
namespace regressbot::rules {

// A run is short if it lacks one in this many of the usual tests. A change seldom deletes so many; a crash often does.
inline constexpr size_t usual_tests_per_lacking = 5;

// A test is usual if most of this many runs had it, so one or two short runs do not lower the mark.
inline constexpr size_t runs_that_show_the_usual = 5;

// How many runs are searched for a test's last result, or its flakes. A selective source leaves it out of most.
inline constexpr size_t most_runs_searched = 200;

// Two flukes with one error make a test flaky. With two errors they may be two breaks that were fixed at once.
inline constexpr int flukes_of_a_known_flake = 2;

// A test leaves quarantine with its flaky alert, or after this many clean runs if that is sooner. One that flakes in a
// tenth of its runs gets so far once in 200 tries, and leaving too soon costs only a re-run.
inline constexpr int longest_wait_to_leave = 50;

// Where nothing gives a test's rate of flaking, it is taken for one in six, which gives this many failures in a row
// once in 50,000 runs.
inline constexpr int failures_of_a_break_at_unknown_rate = 6;

// An error is known by its first line. One with fewer words than this, such as "assert 1 == 2", says too little, so
// more lines are added, up to the second figure.
inline constexpr size_t words_of_a_telling_error = 3;
inline constexpr size_t most_lines_of_a_signature = 4;

// A test that fails in a new way each time gains nothing from a longer list.
inline constexpr size_t most_known_errors = 50;

}  // namespace regressbot::rules
