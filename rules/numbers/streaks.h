#pragma once

// Telling a lasting change of status from a fluke: a failure, skip or absence that ends by itself.
// Most of these shape the saved Memory, so raise `method_version` in observation.cpp with a change.
namespace regressbot::rules {

// A streak is believed once flukes would give it less than once in 50,000 runs of a test: about once a week for a
// hundred flaky tests that run hourly, and far less often for the rest.
inline constexpr double tolerated_chance = 2e-5;

// However flaky a test is, a streak of this length is told. For the same reason, a longer one is never a fluke.
inline constexpr int longest_fluke = 12;

// Added to every test's record, so that one fluke in its first two runs gives a rate of 8% and not of 50%.
inline constexpr int clean_runs_assumed = 10;

// Until it has this many verdicts, a test without a fluke may still be a flaky one that has been lucky.
inline constexpr int verdicts_to_be_steady = 20;

// A test that flipped this often in its recent verdicts is given to streaks, so its longer ones are flukes too.
inline constexpr int flips_of_a_habit = 2;
inline constexpr int recent_verdicts = 30;  // the default of flaky.window

// To fail in the end a test must fail every try, so retries alone never raise its fluke rate past this.
inline constexpr double most_flukes_from_retries = 0.1;

// One stretch of skips counts as at most this many flukes, as somebody may have turned the test off for a while.
inline constexpr int most_flukes_from_a_skip = 2;

// What a run leaves of the source's count of flukes. Half is forgotten in 140 runs.
inline constexpr float source_fluke_fade = 0.995F;

// A single fluke fades to this in 280 runs, and the source is then trusted at a first failure again.
inline constexpr float faded_fluke = 0.25F;

// A failure that goes on for three runs was worth telling, even if it then ended. If more than this share of the
// streaks that reach two runs end there, an alert at two would too often be wrong.
inline constexpr int lasting_failure = 3;
inline constexpr float most_streaks_ending_at_two = 0.25F;

// A skip or an absence that ends within this many runs is a lapse: a board that was away, or a job that was off for a
// day. A source remembers one for as long as it does a fluke.
inline constexpr int longest_lapse = 4;
inline constexpr unsigned runs_to_forget_a_lapse = 280;

// What it then takes to be told. Tests are left out for longer than they are skipped, as nobody sees it.
inline constexpr int skips_after_a_lapse = longest_lapse + 1;
inline constexpr int absences_after_a_lapse = 2 * longest_lapse;

// A flaky test is steady again after a clean stretch that should have held this many flips. One that flakes as before
// gets through that less than once in a thousand tries, as e^-7 is 0.0009.
inline constexpr int flips_expected = 7;

// The longest such stretch, in multiples of flaky.recover, so that the alert of a rare flake ends too.
inline constexpr int longest_clean_stretch = 10;

// Which tests an outage hits is partly chance, so it has repeated if this share of them were hit in the run before.
inline constexpr double overlap_of_a_repeated_outage = 0.25;

// `tune` takes a finding that cleared within this many runs for noise. What lasted longer was worth telling.
// A slow-down gets twice as long, as it takes several runs to raise and as many to resolve.
inline constexpr int longest_passing_trouble = 10;
inline constexpr int longest_passing_slowdown = 20;

// Trouble that came only once and lasted longer than this was a real break that somebody fixed.
inline constexpr int longest_single_fluke = 2;

// A min_ratio that `tune` suggests lies this far above the highest false rise, as the next may be a little higher.
inline constexpr double suggested_ratio_margin = 1.15;

}  // namespace regressbot::rules
