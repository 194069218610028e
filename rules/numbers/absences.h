#pragma once

#include <cstddef>

// Telling a test that is missing from one that comes and goes, was not reached, or was renamed.
// Most of these shape the saved Memory, so raise `method_version` in observation.cpp with a change.
namespace regressbot::rules {

// A test is missed only if it was regular: it ran this often, and was absent from no more than this share of runs.
// Tests that are added and reverted at once, and those with generated names, never get that far.
inline constexpr int runs_to_be_regular = 3;
inline constexpr double most_absence_of_a_regular = 0.25;

// A gap counts as at most this many absences, so that one long leave does not make a test irregular.
inline constexpr int longest_counted_gap = 4;

// A shard that held one test may be gone because that test was deleted. With this many it was lost.
inline constexpr int least_tests_of_a_lost_shard = 2;

// A target has stopped at a failure if at least this many of its tests are gone, and this many for each that ran.
// Fewer are as likely to have been deleted by the commit that broke it.
inline constexpr int least_unreached_tests = 3;
inline constexpr double least_unreached_per_present = 0.25;

// A run has turned over if the tests, or the targets, that it lost or brought back are this many and this share of
// those that it has. A test or two that come and go are left to their own record.
inline constexpr int least_turnover = 2;
inline constexpr double least_turnover_share = 0.1;

// A source is selective once three of its recent runs have brought back that many. Twice may be bad luck with a job.
// Half of the count is forgotten in 70 runs.
inline constexpr float returns_of_a_selective_source = 2.2F;
inline constexpr float return_fade = 0.99F;

// In its first runs that cannot have happened yet, so it is taken for selective if most of them have turned over, or
// if one has lost ten or more and kept under a third. Hardly any commit deletes so much.
inline constexpr uint32_t runs_to_show_selection = 10;
inline constexpr int least_mass_departure = 10;
inline constexpr int departed_per_present = 2;

// Even a selective source may have tests that are in every run. It takes this many runs to show that, and as many
// again for each run that lacked the test.
inline constexpr int runs_to_be_always_picked = 20;

// A selective source leaves tests out, so one is gone only when its target has run this often without it, and twice as
// often as it took any other to come back.
inline constexpr int runs_until_gone_from_a_selective_source = 50;

// Names churn if each of this many runs in a row drops one that the run before had brought. Two may be a test that its
// author is still naming.
inline constexpr uint32_t runs_of_churn = 4;

// A case may move this much further than the tests that came and went explain, as some never reach a report.
inline constexpr size_t most_unexplained_places = 10;

// Two names are one test's if about two letters in three are the same, by edit distance. Tests of one class often
// share half of theirs.
inline constexpr double least_likeness = 0.65;

// A new test that takes as long as the old one, within about 20%, needs less likeness by this much.
inline constexpr double same_time_margin = 0.2;  // in log seconds
inline constexpr double worth_of_same_time = 0.25;

// A pairing must be more alike than each rival by this much, which is one letter in twenty. A tie is no rename.
inline constexpr double least_lead = 0.05;

// A name that holds the whole of another has extended it, unless that one is so short that many names hold it.
inline constexpr size_t shortest_extended_name = 3;

// Each name that left is compared with each that came, up to this many a side and this many letters. Both costs are
// quadratic. Larger batches are paired in order.
inline constexpr size_t most_compared = 16;
inline constexpr size_t compared_letters = 200;

}  // namespace regressbot::rules
