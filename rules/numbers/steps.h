#pragma once

#include <cstddef>
#include <cstdint>

// Weighing a suspect's history: its noise, a step or a creep, its peers, and its recovery. Sizes are in log seconds.
namespace regressbot::rules {

// Noise

// The fewest samples that show a level before a step, and the fewest that show its noise too.
inline constexpr size_t least_before_step = 3;
inline constexpr size_t least_baseline = 5;

// Where a spread only scales other values, it needs no more than to stay clear of zero.
inline constexpr double least_scale = 0.01;

// The share of the model that is the test's own past values. Each is smoothed over a part of the spread, and the bell
// that makes up the rest is a little narrower than the spread, as its heavy tails add to it.
inline constexpr double share_of_past = 0.5;
inline constexpr double smoothing = 0.5;
inline constexpr double bell_width = 0.9;

// The spread by quantiles is discounted, so that it wins over the median distance only for a lopsided series.
inline constexpr double trust_in_quantiles = 0.8;

// A baseline of n values may have been lucky, so its spread is widened by this over n: 40% for five values.
inline constexpr double luck_of_short_baseline = 2;

// A rounded time that has never changed lies well inside its tick, so it is allowed this share of rounding's noise.
inline constexpr double rounding_of_constant_time = 0.25;

// How often a time lies far above or below its level for no lasting reason. This caps what any one value can prove at
// about 5, so the default evidence of 12 takes three runs.
inline constexpr double spike_chance = 0.04;
inline constexpr double dip_chance = 0.002;

// Values are clipped at this many spreads where two series, or neighbouring values, are compared. Otherwise one spike
// that they share would make them look related.
inline constexpr double clip_for_likeness = 2;

// Following the machine

// A test's response to its machine is 1 if it follows it as the others do, and 0 if it sleeps. It is expected to be
// this near 1 until its history says more, and is never taken for more than twice the others'.
inline constexpr double slope_spread = 0.4;
inline constexpr double steepest_slope = 2;

// In spreads. This keeps a spike on a slow machine from tilting the slope, and is wide enough to leave the slope
// itself.
inline constexpr double clip_for_slope = 4;

// Steps

// A step is looked for among the latest 24 samples of 80, so most of them are baseline. One that is not certain after
// 24 samples is too small for its noise.
inline constexpr size_t step_window = 80;
inline constexpr size_t most_after_step = 24;

// The quantile of the older samples that is taken for the old level. It is low, as a spike only ever adds time.
inline constexpr double old_level_quantile = 0.25;

// A jump is clean if the five samples on each side of it are apart by this many times the noise. What came before it
// is then another level, and no part of the noise.
inline constexpr double gap_of_a_clean_jump = 3;

// A return to an earlier level is a step only after this many samples. Fewer may have been a spell of quick machines.
inline constexpr size_t shortest_lower_level = 10;

// With this much noise a series is mostly waiting for something else, which tends to be slow for several runs on end.
// So from the first figure to the second, the runs that a step must hold for rise to twice slower.confirm.
inline constexpr double noisy = 0.15;
inline constexpr double very_noisy = 0.25;

// The times in a message are the medians of at most this many samples on each side of the step.
inline constexpr size_t measured_samples = 20;

// If the machine's speed, or a cost that its neighbours share, makes up part of a lasting rise, the floors apply to the
// whole of it. This share of min_ratio must still be the test's own.
inline constexpr double least_own_share = 0.33;

// A run in which other slow-downs began is this many times likelier as a start, for each of them.
inline constexpr double odds_for_a_shared_start = 8;

// However many they are, they outweigh no more evidence than this. One clear sample has more, so a clean step keeps its
// own start.
inline constexpr double most_doubt_about_a_start = 4;

// On top of an open slow-down, a rise is a second step only if this share of it came at once.
inline constexpr double sudden_share = 0.75;

// A level this many times the measured one is only the floor that very short times are raised to.
inline constexpr double level_of_a_floor = 1.5;

// A single run is slower if it is this many standard deviations up, which normal noise gives once in 30,000 tests, and
// is also clear of this quantile of the baseline, for tests whose noise has a long tail.
inline constexpr double clear_of_noise = 4;
inline constexpr double tail_quantile = 0.95;

// Against a pinned run several runs have agreed, so it takes one standard deviation less.
inline constexpr double clear_of_pinned = 3;

// Creep

// It must rise in each quarter of 20 to 300 samples: five are the fewest that give a level, and longer costs too much.
inline constexpr size_t creep_parts = 4;
inline constexpr size_t shortest_creep = creep_parts * least_baseline;
inline constexpr size_t creep_window = 300;

// Each span that is tried is this share of the one before, so one of them fits any creep to within a part.
inline constexpr double next_creep_span = 0.75;

// An even creep puts a third of its rise between each two parts. Under half of that, it is a step.
inline constexpr double least_share_of_creep = 0.15;

// A noisy series wanders by a couple of times its noise without any cause.
inline constexpr double least_creep_in_noise = 3;

// The variance of the difference of two parts, in that of one mean: 2, and a quarter more as the means are clipped.
inline constexpr double variance_between_parts = 2.5;

// Evidence is the squared size, in standard errors, over this. 2 would do for independent values; real series wander.
inline constexpr double creep_discount = 6;

// Peers

// They are costly to read, so they are asked only if a step has this share of both floors and this much evidence.
inline constexpr double least_size_for_peers = 0.7;
inline constexpr double least_evidence_for_peers = 2;

// A step that is still in doubt after five runs gains little from one more, so they are then asked in every third.
inline constexpr size_t runs_of_asking_peers = 5;
inline constexpr size_t runs_between_asking = 3;

// With fewer shared runs than this, some of the candidates move like the test by chance.
inline constexpr size_t least_shared_runs = 12;

// A peer may lack one run in this many. Its gaps are filled with its usual level, which takes out no noise.
inline constexpr size_t runs_per_gap_of_peer = 10;

// All the candidates are tried on the last few runs before the step, and only this many of the best on all runs.
inline constexpr size_t runs_to_shortlist = 16;
inline constexpr size_t shortlisted_peers = 16;

// The highest and the lowest are left out in each run, so that one that slowed too cannot hide the step. The mean of
// the other four has half the noise of one.
inline constexpr size_t peers_used = 6;

// As a share of min_delta. A shorter test's noise is mostly rounding.
inline constexpr double shortest_peer = 0.4;

// Ids follow the order of the reports, so near ones ran at about the same time. These bound the cost of the search.
inline constexpr size_t most_candidates = 64;
inline constexpr uint32_t furthest_candidate = 1000;

// Recovery

// The most samples from before a slow-down that its recovery is judged against. Retention keeps as many runs.
inline constexpr size_t recovery_window = 40;

// A noisy series wanders down for a while as well as up, and a late all-clear costs less than a false one. So
// slower.recover runs will do if the fall is this many times the noise; a smaller one takes up to four times as many.
inline constexpr double clear_recovery_in_noise = 15;
inline constexpr double most_patience_to_recover = 4;

// A fix brings back the old level half of the time, and otherwise any level that is not clearly above it.
inline constexpr double share_of_exact_fixes = 0.5;

// How often a slow test has a quick run for no lasting reason, and by how much on average: a quick machine or a warm
// cache saves a third, and hardly ever nine tenths.
inline constexpr double quick_run_chance = 0.04;
inline constexpr double usual_quick_run = 0.35;

// A series that is too noisy to give the evidence has recovered when this share of a whole window is near the old
// level.
inline constexpr double quantile_of_a_settled_recovery = 0.75;

// Budgets

// How often a test passes its budget by chance is read from this many samples.
inline constexpr size_t budget_window = 60;

}  // namespace regressbot::rules
