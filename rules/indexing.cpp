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
#include "core/url.h"
#include "core/utf8.h"

namespace regressbot::rules {
namespace {

Result as_repeat(Result first, const Result& second) {
  const bool first_counts = first.status == Status::passed && !first.cached;
  if (first_counts && second.is_timed()) {
    // The longest, not the sum: a test that is run once more has not become slower.
    first.time = !first.time.has_value() || second.time.seconds() > first.time.seconds() ? second.time : first.time;
  } else if (worst_of(first.status, second.status) != first.status || (first.cached && first.status == second.status)) {
    first.time = second.time;
    first.shard = second.shard;
    first.cached = second.cached;
  }
  first.status = worst_of(first.status, second.status);
  first.incomplete = first.incomplete || second.incomplete;
  first.benchmark = first.benchmark || second.benchmark;
  return first;
}

Result as_retry(const Result& first, Result second) {
  const bool was_troubled = first.status == Status::failed || first.status == Status::flaky;
  if (was_troubled && has_passed(second.status)) {
    second.status = Status::flaky;
  }
  const bool says_less = second.status == Status::skipped || second.status == Status::unknown;
  return says_less && first.status != Status::unknown ? first : second;
}

// Puts notes in order of id, and keeps the first of each test.
void tidy_notes(std::vector<Note>& notes) {
  std::ranges::stable_sort(notes, {}, &Note::test);
  notes.erase(std::ranges::unique(notes, {}, &Note::test).begin(), notes.end());
}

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
  tidy_notes(run.messages);
  tidy_notes(run.links);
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
  RunResults united{.messages = preferred.messages, .links = preferred.links};
  for (const Result& result : all) {
    if (!united.results.empty() && united.results.back().test == result.test) {
      united.results.back() = combine(united.results.back(), result);
    } else {
      united.results.push_back(result);
    }
  }
  const RunResults& other = &preferred == &first ? second : first;
  std::ranges::copy(other.messages, std::back_inserter(united.messages));
  std::ranges::copy(other.links, std::back_inserter(united.links));
  tidy_notes(united.messages);
  tidy_notes(united.links);
  return united;
}

}  // namespace

std::string rewritten(std::string_view name, std::span<const config::Rewrite> rewrites) {
  std::string changed(name);
  for (const config::Rewrite& rewrite : rewrites) {
    changed = rewrite.pattern.replace_all(std::move(changed), rewrite.replacement);
  }
  return changed.empty() ? std::string(name) : changed;
}

void require_results(const Run& run, const Limits& limits) {
  const size_t cases = count_cases(run.report);
  if (cases > limits.tests) {
    throw InputError(fmt::format("the run has {}, more than limits.tests ({})", count_of(cases, "test"), limits.tests));
  }
  const bool states_a_status =
      std::ranges::any_of(run.report.targets, [](const Target& t) { return t.stated_status.has_value(); });
  if (cases == 0 && !states_a_status && run.breakage.empty()) {
    throw InputError("there are no test results in it");
  }
}

TestId RunIndexer::id_of(TestId parent, const std::string& name) {
  return rewrites_.empty() ? catalog_.find_or_add(parent, name)
                           : catalog_.find_or_add(parent, rewritten(name, rewrites_));
}

void RunIndexer::put(const Result& result, bool is_retry, const std::string& message) {
  if (uint32_t& place = places_[result.test]; place == 0) {
    indexed_.results.push_back(result);
    place = static_cast<uint32_t>(indexed_.results.size());
  } else {
    Result& earlier = indexed_.results[place - 1];
    earlier = is_retry ? as_retry(earlier, result) : as_repeat(earlier, result);
  }
  if (!message.empty() && result.status != Status::passed) {
    indexed_.messages.push_back({result.test, shorten(redact(message), kept_message_bytes)});
  }
}

void RunIndexer::add(const Target& target) {
  if (target.cases.empty() && !target.stated_status) {
    return;
  }
  const TestId variant = catalog_.find_or_add(no_test, stated_variant_.empty() ? target.variant : stated_variant_);
  const TestId id = id_of(variant, target.name);
  const bool stands_alone = target.cases.empty();
  // Its cases' statuses are added at the end, when their retries are known.
  put({.test = id,
       .time = stands_alone ? Elapsed(target.seconds) : Elapsed(),
       .status = target.stated_status.value_or(Status::skipped),
       .cached = stands_alone && target.cached,
       .incomplete = !target.complete,
       .benchmark = target.benchmark},
      false, target.message);
  if (!target.url.empty()) {
    indexed_.links.push_back({id, without_credentials(target.url)});
  }
  for (const Case& record : target.cases) {
    put({.test = id_of(id, record.name),
         .time = Elapsed(record.seconds),
         .shard = pack_shard(record.shard),
         .status = record.status,
         .cached = record.cached},
        record.retry, record.message);
  }
}

IndexedRun RunIndexer::finish(Run& run) && {
  for (Target& target : std::exchange(run.report.targets, {})) {
    add(std::exchange(target, {}));
  }
  for (Result& result : indexed_.results) {
    if (catalog_.level_of(result.test) != Catalog::Level::test) {
      result.incomplete = result.incomplete || !run.report.complete;
      continue;
    }
    Result& target = indexed_.results[places_[catalog_.parent_of(result.test)] - 1];
    target.status = worst_of(target.status, result.status);
    target.time = {};
    target.cached = false;
  }
  put_in_order(indexed_);
  IndexedRun indexed{.info = {.id = run.id,
                              .time = run.time.value_or(TimePoint()),
                              .commit = run.commit,
                              .branch = run.branch,
                              .url = run.url.empty() ? "" : without_credentials(run.url),
                              .selective = run.selective,
                              .breakage = shorten(redact(run.breakage), kept_message_bytes),
                              .lost_parts = run.lost_parts},
                     .results = std::move(indexed_)};
  count_results(indexed.info, indexed.results, catalog_);
  return indexed;
}

RunResults renumber(RunResults results, const Catalog& from, Catalog& to) {
  IdMap<std::optional<TestId>> new_ids;
  const auto give_new_id = [&](TestId id, TestId new_parent) {
    NameKey key = from.key_of(id);
    key.parent = new_parent;
    return *(new_ids[id] = to.find_or_add(key, from.name_of(id)));
  };
  // A target comes before its tests, so only a variant, which has no result, can be a parent without a new id.
  for (Result& result : results.results) {
    const TestId parent = from.parent_of(result.test);
    result.test = give_new_id(result.test, new_ids[parent] ? *new_ids[parent] : give_new_id(parent, no_test));
  }
  for (std::vector<Note>* notes : {&results.messages, &results.links}) {
    for (Note& note : *notes) {
      note.test = *new_ids[note.test];
    }
  }
  put_in_order(results);
  return results;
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
  for (std::vector<Note> RunResults::* notes : {&RunResults::messages, &RunResults::links}) {
    for (Note& note : run.results.*notes) {
      (share_of(note.test).*notes).push_back(std::move(note));
    }
  }
  for (auto& [variant, share] : shares) {
    share.info = run.info;
    share.info.breakage.clear();
    count_results(share.info, share.results, catalog);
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
           .cached = result.cached});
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
