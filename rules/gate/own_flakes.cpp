#include "rules/gate/own_flakes.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include <fmt/core.h>

#include "core/model/commit_range.h"
#include "core/text.h"
#include "rules/alerts/causes.h"
#include "rules/kinds/flaky.h"
#include "rules/numbers/gate.h"
#include "rules/numbers/streaks.h"

namespace regressbot::rules {
namespace {

// Failures in a row that a pass ended, or one pass on a retry.
struct Episode {
  std::set<std::string> errors;
  int failures = 0;
  bool is_on_one_commit = false;  // the code that failed also passed
};

// The test's latest episodes, newest first. Failures that no pass has ended yet are not among them.
std::vector<Episode> latest_episodes(const RuleContext& context, TestId id, size_t most) {
  std::vector<Episode> episodes;
  RunKey next_pass = RunKey::none;
  RunKey first_failure = RunKey::none;
  bool is_in_episode = false;
  for (const RunKey run : context.history.timeline() | std::views::reverse | std::views::take(most_runs_searched)) {
    const Result result = context.result_in(run, id);
    if (result.cached || !is_verdict(result.status) || (result.status == Status::failed && next_pass == RunKey::none)) {
      continue;
    }
    if (has_passed(result.status)) {
      // If it went on failing, something outside the code broke it.
      if (is_in_episode && episodes.back().failures < lasting_failure &&
          names_same_commit(context.history.run(run)->commit, context.history.run(first_failure)->commit)) {
        episodes.back().is_on_one_commit = true;
      }
      if (episodes.size() >= most) {
        break;
      }
      next_pass = run;
      is_in_episode = false;
    }
    if (result.status == Status::passed) {
      continue;
    }
    if (!std::exchange(is_in_episode, true)) {
      episodes.push_back(
          {.is_on_one_commit = run == next_pass || names_same_commit(context.history.run(run)->commit,
                                                                     context.history.run(next_pass)->commit)});
    }
    first_failure = run;
    if (++episodes.back().failures <= longest_fluke) {
      episodes.back().errors.insert(failure_signature(context.history.note(run, result.test, &RunResults::messages)));
    }
  }
  return episodes;
}

bool has_come_twice(const std::string& error, std::span<const Episode> episodes) {
  return std::ranges::count_if(episodes, [&](const Episode& each) { return each.errors.contains(error); }) > 1;
}

// The error of a break that lasted, and came once, must still block a change that brings it back.
void learn_errors(QuarantineEntry& entry, std::span<const Episode> episodes) {
  for (const Episode& episode : episodes) {
    const bool is_a_flake =
        episode.failures < lasting_failure || (episode.is_on_one_commit && episode.errors.size() == 1);
    for (const std::string& error : episode.errors) {
      if (is_a_flake || has_come_twice(error, episodes)) {
        add_known_error(entry, error);
      }
    }
  }
}

int clean_runs_to_leave(const TestState& state, const config::RuleSettings& settings) {
  return std::min(clean_stretch_needed(state, settings), std::max(longest_wait_to_leave, settings.flaky.recover));
}

class QuarantineUpdate {
 public:
  QuarantineUpdate(Quarantine& quarantine, const RuleContext& context, TimePoint time)
      : quarantine_(quarantine), context_(context), time_(time) {}

  void follow_renames() {
    for (const auto [from, to] : context_.seen.renames) {
      if (const QuarantineEntry* entry = quarantine_.as_flaky(context_.subject_of(from))) {
        quarantine_.rename(*entry, context_.subject_of(to));
      }
    }
  }

  void review(const QuarantineEntry& entry) {
    const TestId id = context_.catalog.find(entry.subject);
    if (id == no_test || context_.catalog.variant_of(id) != context_.stream) {
      return;
    }
    const int failing = context_.memory.tests[id].failing;
    const Result result = find_result(context_.results.results, id);
    if (!result.is_present() && context_.is_removed(id, context_.settings_of(id))) {
      quarantine_.end(entry, by_the_bot, "it is no longer reported", time_);
    } else if (failing >= entry.failures_of_a_break) {
      quarantine_.end(entry, by_the_bot, fmt::format("it failed {} times in a row, which is a break", failing), time_);
    } else if (is_verdict(result.status) && !result.cached && entry.last_run != context_.run->key) {
      if (result.status == Status::passed) {
        quarantine_.count_clean_run(entry, time_);
      } else {
        quarantine_.change(entry).clean_runs = 0;
      }
      quarantine_.change(entry).last_run = context_.run->key;
    }
  }

  // For a test that has flipped in this run or, if `is_fresh` is false, at some time that was not looked at then.
  void consider(TestId id, bool is_fresh) {
    const Subject subject = context_.subject_of(id);
    const TestState& state = context_.memory.tests[id];
    const config::RuleSettings settings = context_.settings_of(id);
    const QuarantineEntry* last = quarantine_.last_automatic(subject);
    const bool is_in = last != nullptr && last->is_in_force(quarantine_.now());
    const bool was_seen = last != nullptr && (!is_fresh || (!is_in && last->last_run == context_.run->key));
    if (was_seen || state.unflipped >= clean_runs_to_leave(state, settings) || context_.is_removed(id, settings) ||
        state.failing >= failures_of_a_break(state)) {
      return;
    }
    const std::vector<Episode> episodes = latest_episodes(context_, id, is_in ? 2 : std::popcount(state.flips));
    const std::string reason = is_in ? "" : why_flaky(id, settings, episodes, is_fresh);
    if (!is_in && reason.empty()) {
      return;
    }
    QuarantineEntry& entry =
        is_in ? quarantine_.change(*last)
              : quarantine_.add({.by = std::string(by_the_bot), .reason = reason, .since = time_, .subject = subject});
    learn_errors(entry, episodes);
    entry.clean_runs = std::min(state.unflipped, state.passing);
    entry.clean_runs_needed = clean_runs_to_leave(state, settings);
    entry.failures_of_a_break = std::max(entry.failures_of_a_break, failures_of_a_break(state));
    entry.last_run = context_.run->key;
  }

 private:
  static int failures_of_a_break(const TestState& state) {
    return std::max(state.failures.streak_needed(), lasting_failure);
  }

  // Empty if it is not flaky.
  std::string why_flaky(TestId id, const config::RuleSettings& settings, std::span<const Episode> episodes,
                        bool is_fresh) const {
    const TestState& state = context_.memory.tests[id];
    const auto repeats_an_error = [&](const Episode& episode) {
      return std::ranges::any_of(episode.errors,
                                 [&](const std::string& each) { return has_come_twice(each, episodes); });
    };
    if (context_.open_alerts.open_finding(Kind::flaky, id) != nullptr ||
        state.flips_within(settings.flaky.window) >= settings.flaky.flips ||
        (state.failures.flukes >= flukes_of_a_known_flake && std::ranges::any_of(episodes, repeats_an_error))) {
      constexpr int verdicts_remembered = 64;
      return fmt::format("it flaked {} in {}", count_of(std::popcount(state.flips), "time"),
                         count_of(std::min<int>(state.failures.chances, verdicts_remembered), "run"));
    }
    if (is_fresh && !episodes.empty() && episodes.front().is_on_one_commit) {
      return fmt::format("it both failed and passed on one commit, in run {}", context_.run->id);
    }
    return {};
  }

  Quarantine& quarantine_;
  const RuleContext& context_;
  TimePoint time_;
};

}  // namespace

void update_quarantine(Quarantine& quarantine, const RuleContext& context, TimePoint time) {
  if (context.stream == whole_source || context.seen.outage == Outage::begins || !context.run->breakage.empty()) {
    return;
  }
  QuarantineUpdate update(quarantine, context, time);
  if (!quarantine.entries().empty()) {
    update.follow_renames();
  }
  for (const QuarantineEntry* entry : quarantine.flaky_tests()) {
    update.review(*entry);
  }
  // When a whole job passes on its second try, it was the machine that flaked.
  if (context.observe_settings.is_outage(context.seen.flipped.size(), context.run->tests)) {
    return;
  }
  for (const TestId id : context.seen.flipped) {
    update.consider(id, true);
  }
  if (context.past_changed) {
    const auto has_flipped = [](TestId /*id*/, const TestState& state) { return std::popcount(state.flips) > 1; };
    for (const TestId id : context.memory.tests.ids_where(has_flipped)) {
      update.consider(id, false);
    }
  }
}

}  // namespace regressbot::rules
