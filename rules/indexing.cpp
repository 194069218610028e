#include "rules/indexing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <iterator>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/errors.h"
#include "core/text.h"
#include "rules/identity/repeats.h"

namespace regressbot::rules {
namespace {

// Puts notes in order of id, and keeps the first of each test.
void tidy_notes(std::vector<Note>& notes) {
  std::ranges::stable_sort(notes, {}, &Note::test);
  notes.erase(std::ranges::unique(notes, {}, &Note::test).begin(), notes.end());
}

// `identify` gives 32 bits that stand for a test.
template <typename Identify>
uint64_t sum_of_hashes(const RunResults& results, Identify identify) {
  uint64_t digest = 0;
  for (const Result& result : results.results) {
    const uint32_t test = identify(result.test);
    const uint32_t time = result.time.bits();
    const uint32_t rest = result.shard << 8U | static_cast<uint32_t>(result.status) << 1U | (result.cached ? 1 : 0);
    std::array<char, 12> entry{};
    for (size_t i = 0; i < 4; ++i) {
      entry[i] = static_cast<char>(test >> (8 * i));
      entry[4 + i] = static_cast<char>(time >> (8 * i));
      entry[8 + i] = static_cast<char>(rest >> (8 * i));
    }
    digest += stable_hash({entry.data(), entry.size()});
  }
  return digest;
}

// `preferred` gives the notes where both have one.
template <typename Combine>
RunResults unite(const RunResults& first, const RunResults& second, const RunResults& preferred, Combine combine) {
  std::vector<Result> all;
  std::ranges::merge(first.results, second.results, std::back_inserter(all), {}, &Result::test, &Result::test);
  RunResults united{.results = combine_by_test(all, combine)};
  const RunResults& other = &preferred == &first ? second : first;
  for (const NoteList notes : note_lists) {
    united.*notes = preferred.*notes;
    std::ranges::copy(other.*notes, std::back_inserter(united.*notes));
    tidy_notes(united.*notes);
  }
  return united;
}

}  // namespace

// By way of a table, which is several times quicker than sorting.
void put_in_order(RunResults& run) {
  if (!std::ranges::is_sorted(run.results, {}, &Result::test)) {
    IdMap<Result> by_id;
    for (const Result& result : run.results) {
      by_id[result.test] = result;
    }
    run.results.clear();
    by_id.for_each_page([&](TestId /*first*/, const IdMap<Result>::Page& page) {
      std::ranges::copy_if(page, std::back_inserter(run.results), &Result::is_present);
    });
  }
  for (const NoteList notes : note_lists) {
    tidy_notes(run.*notes);
  }
}

void require_results(const Run& run, const Limits& limits) {
  const size_t cases = count_cases(run.report);
  if (cases > limits.tests) {
    throw InputError(fmt::format("the run has {}, more than limits.tests ({})", count_of(cases, "test"), limits.tests));
  }
  const bool states_a_status =
      std::ranges::any_of(run.report.targets, [](const Target& t) { return t.stated_status.has_value(); });
  if (cases == 0 && !states_a_status && run.breakage.empty()) {
    constexpr const char* cause = "there are no test results in it";
    run.report.complete ? throw NoResults(cause) : throw InputError(cause);
  }
}

std::map<StreamId, IndexedRun> split_by_stream(IndexedRun run, const Catalog& catalog) {
  std::map<StreamId, IndexedRun> shares;
  const auto share_of = [&](TestId id) -> RunResults& { return shares[catalog.variant_of(id)].results; };
  std::vector<Result>& results = run.results.results;
  const auto is_like_first = [&](const Result& result) {
    return catalog.variant_of(result.test) == catalog.variant_of(results.front().test);
  };
  if (!results.empty() && std::ranges::all_of(results, is_like_first)) {
    RunResults& only = share_of(results.front().test);
    only = std::exchange(run.results, {});
  }
  for (const Result& result : results) {
    share_of(result.test).results.push_back(result);
  }
  for (const NoteList notes : note_lists) {
    for (Note& note : run.results.*notes) {
      (share_of(note.test).*notes).push_back(std::move(note));
    }
  }
  for (auto& [variant, share] : shares) {
    share.info = run.info;
    share.info.breakage.clear();
    count_results(share.info, share.results, catalog);
  }
  for (const auto& [stream, breakage] : run.breakages) {
    run.info.breakage.clear();
    shares[stream].info = run.info;
    shares[stream].info.breakage = breakage;
    count_results(shares[stream].info, {}, catalog);
  }
  shares[whole_source].info = std::move(run.info);
  return shares;
}

Report report_of(const RunResults& results, const Catalog& catalog) {
  Report report;
  std::unordered_map<TestId, size_t> places;
  for (const Result& result : results.results) {
    std::string message(find_note(results.messages, result.test));
    if (catalog.level_of(result.test) == Catalog::Level::test) {
      report.targets[places.at(catalog.parent_of(result.test))].cases.push_back(
          {.name = std::string(catalog.name_of(result.test)),
           .message = std::move(message),
           .seconds = result.time.optional_seconds(),
           .shard = unpack_shard(result.shard),
           .status = result.status,
           .cached = result.cached,
           .expected_failure = result.expected_failure,
           .ends_report = result.ends_report});
    } else {
      places[result.test] = report.targets.size();
      report.targets.push_back({.name = std::string(catalog.name_of(result.test)),
                                .variant = std::string(catalog.name_of(catalog.parent_of(result.test))),
                                .stated_status = result.status,
                                .message = std::move(message),
                                .url = std::string(find_note(results.links, result.test)),
                                .seconds = result.time.optional_seconds(),
                                .cached = result.cached,
                                .complete = !result.incomplete,
                                .benchmark = result.benchmark});
    }
  }
  return report;
}

RunResults merge_parts(const RunResults& first, const RunResults& second) {
  return unite(first, second, first, as_repeat);
}

RunResults amend_run(const RunResults& earlier, const RunResults& rerun) {
  return unite(earlier, rerun, rerun, as_retry);
}

void count_results(RunInfo& info, const RunResults& results, const Catalog& catalog) {
  info.tests = info.failed = info.skipped = 0;
  for (const Result& result : results.results) {
    info.selective = info.selective || result.incomplete;
    if (catalog.level_of(result.test) == Catalog::Level::test) {
      ++info.tests;
      info.failed += result.status == Status::failed ? 1 : 0;
      info.skipped += result.status == Status::skipped ? 1 : 0;
    }
  }
}

uint64_t digest_of(const RunResults& results, const Catalog& catalog) {
  return sum_of_hashes(results, [&](TestId test) {
    uint32_t names = 0;
    for (TestId id = test; id != no_test; id = catalog.parent_of(id)) {
      names = std::rotl(names, 7) + catalog.key_of(id).more_hash;
    }
    return names;
  });
}

uint64_t digest_by_ids(const RunResults& results) { return sum_of_hashes(results, std::identity()); }

}  // namespace regressbot::rules
