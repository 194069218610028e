#include "rules/identity/run_indexer.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/model/error_text.h"
#include "core/secret.h"
#include "core/url.h"
#include "core/utf8.h"
#include "rules/identity/names.h"

namespace regressbot::rules {
namespace {

// A pass that is quicker than this is unlikely to be told of, so where it is written is not stored.
constexpr double least_seconds_to_locate = 0.5;

std::string kept_message(const std::string& message, Status status) {
  return message.empty() || status == Status::passed ? std::string() : cut_error(redact(message), kept_message_bytes);
}

std::string kept_location(const Case& record, const Target& target) {
  const bool may_be_told =
      record.status != Status::passed || target.benchmark || record.seconds >= least_seconds_to_locate;
  return may_be_told ? TestLocation{shorten(record.file, 1000), record.line, target.runner}.pack() : "";
}

void add_note(std::vector<Note>& notes, TestId test, std::string&& text) {
  if (!text.empty()) {
    notes.push_back({test, std::move(text)});
  }
}

}  // namespace

RunIndexer::Named RunIndexer::name_test(TestId target, const std::string& name) {
  const std::string changed = source_.rewrites.empty() ? std::string() : rewritten(name, source_.rewrites);
  const std::string& own = changed.empty() ? name : changed;
  const std::optional<std::string> plain = without_object_ids(own);
  return {catalog_.find_or_add(target, plain ? *plain : own), plain.has_value()};
}

TestId RunIndexer::name_target(const std::string& variant, const Target& target) {
  const std::string name = rewritten(target.name, source_.rewrites);
  return catalog_.find_or_add(catalog_.find_or_add(no_test, variant), without_worker_number(name).value_or(name));
}

bool RunIndexer::put_if_first(const Result& result) {
  uint32_t& place = places_[result.test];
  if (place != 0) {
    return false;
  }
  indexed_.results.results.push_back(result);
  place = static_cast<uint32_t>(indexed_.results.results.size());
  return true;
}

void RunIndexer::note_heir(TestId heir, TestId former) {
  if (heir >= first_new_id_ && heir != former) {
    formers_.try_emplace(heir, former);
  }
}

void RunIndexer::add_case(const Case& record, TestId target, const Target& suite) {
  const auto [id, lost_an_object_id] = name_test(target, record.name);
  if (record.former_name) {
    note_heir(id, name_test(target, *record.former_name).id);
  }
  RepeatedRecord kept{.result = {.test = id,
                                 .time = Elapsed(record.seconds),
                                 .shard = pack_shard(record.shard),
                                 .status = record.status,
                                 .cached = record.cached,
                                 .expected_failure = record.expected_failure,
                                 .ends_report = record.ends_report},
                      .suite = suites_.size() - 1,
                      .file = record.file.empty() ? 0 : static_cast<uint32_t>(stable_hash(record.file)),
                      .is_retry = record.retry,
                      .is_namesake = lost_an_object_id && suites_.back().repeats != Repeats::retries,
                      .message = kept_message(record.message, record.status),
                      .location = kept_location(record, suite)};
  RunResults& run = indexed_.results;
  if (put_if_first(kept.result)) {
    if (kept.file != 0) {
      files_[id] = kept.file;
    }
  } else if (suites_.back().repeats == Repeats::stated ||
             (record.status == Status::failed && is_set_up_name(record.name, catalog_.name_of(target)))) {
    Result& earlier = run.results[places_[id] - 1];
    const bool is_retry = record.retry || source_.repeats == Repeats::retries;
    earlier = is_retry ? as_retry(earlier, kept.result) : as_repeat(earlier, kept.result);
  } else {
    kept.is_namesake =
        kept.is_namesake || (suites_.back().repeats == Repeats::guessed && is_unnamed_parameter(record.name));
    repeats_[id].push_back(std::move(kept));
    return;
  }
  add_note(run.messages, id, std::move(kept.message));
  add_note(run.locations, id, std::move(kept.location));
}

void RunIndexer::add(const Target& target) {
  if (target.cases.empty() && !target.stated_status) {
    return;
  }
  // The sender's variant replaces one that the format states, and goes before an environment that we told apart.
  const bool is_replaced = !stated_variant_.empty() && !target.former_variant;
  const TestId id = name_target(is_replaced ? stated_variant_ : join_variants(stated_variant_, target.variant), target);
  if (target.former_variant || !target.places.empty()) {
    const TestId former =
        !target.former_variant
            ? no_test
            : catalog_.find_or_add(no_test, stated_variant_.empty() ? *target.former_variant : stated_variant_);
    indexed_.origins.try_emplace(id, Origin{former, target.is_variant_guessed, target.places});
  }
  RunResults& run = indexed_.results;
  const bool stands_alone = target.cases.empty();
  // Its cases' statuses are added at the end, when their retries are known.
  const Result own{.test = id,
                   .time = stands_alone ? Elapsed(target.seconds) : Elapsed(),
                   .status = target.stated_status.value_or(Status::skipped),
                   .cached = stands_alone && target.cached,
                   .incomplete = !target.complete,
                   .benchmark = target.benchmark};
  if (!put_if_first(own)) {
    run.results[places_[id] - 1] = as_repeat(run.results[places_[id] - 1], own);
  }
  add_note(run.messages, id, kept_message(target.message, own.status));
  add_note(run.links, id, target.url.empty() ? "" : without_credentials(target.url));
  suites_.push_back({target.repeats == Repeats::stated ? target.repeats : source_.repeats.value_or(target.repeats),
                     target.cases.size()});
  suite_starts_.push_back(run.results.size());
  for (const Case& record : target.cases) {
    add_case(record, id, target);
  }
}

// Each repeated name's records, the first of which gives up its notes.
std::vector<Namesakes> RunIndexer::take_repeated() {
  RunResults& run = indexed_.results;
  for (auto& [id, records] : repeats_) {
    const size_t place = places_[id] - 1;
    const auto suite = static_cast<size_t>(std::ranges::upper_bound(suite_starts_, place) - suite_starts_.begin() - 1);
    records.insert(records.begin(), {.result = run.results[place], .suite = suite, .file = files_[id]});
  }
  const auto take_notes = [&](std::vector<Note>& notes, std::string RepeatedRecord::* text) {
    std::erase_if(notes, [&](const Note& note) {
      const auto repeated = repeats_.find(note.test);
      if (repeated != repeats_.end()) {
        repeated->second.front().*text = note.text;
      }
      return repeated != repeats_.end();
    });
  };
  take_notes(run.messages, &RepeatedRecord::message);
  take_notes(run.locations, &RepeatedRecord::location);
  std::vector<Namesakes> names;
  for (auto& [id, records] : std::exchange(repeats_, {})) {
    names.push_back(std::move(records));
  }
  return names;
}

void RunIndexer::put_namesakes(Namesakes tests) {
  RunResults& run = indexed_.results;
  const TestId first = tests.front().result.test;
  const std::string name(catalog_.name_of(first));
  const TestId former = formers_.contains(first) ? formers_.at(first) : first;
  run.results[places_[first] - 1] = tests.front().result;
  int number = 1;
  for (RepeatedRecord& test : tests) {
    // A test of the report may already be called "name (2)".
    while (&test != tests.data() && !put_if_first(test.result)) {
      test.result.test = catalog_.find_or_add(catalog_.parent_of(first), fmt::format("{} ({})", name, ++number));
    }
    note_heir(test.result.test, former);
    add_note(run.messages, test.result.test, std::move(test.message));
    add_note(run.locations, test.result.test, std::move(test.location));
  }
}

IndexedRun RunIndexer::finish(Run& run) && {
  for (Target& target : std::exchange(run.report.targets, {})) {
    add(std::exchange(target, {}));
  }
  std::vector<Namesakes> repeated = take_repeated();
  merge_tries(repeated, suites_);
  for (Namesakes& tests : repeated) {
    put_namesakes(std::move(tests));
  }
  std::vector<Result>& results = indexed_.results.results;
  for (Result& result : results) {
    if (catalog_.level_of(result.test) != Catalog::Level::test) {
      result.incomplete = result.incomplete || !run.report.complete;
      if (!run.report.places.empty()) {
        std::ranges::copy(run.report.places, std::back_inserter(indexed_.origins[result.test].places));
      }
      continue;
    }
    Result& target = results[places_[catalog_.parent_of(result.test)] - 1];
    target.status = worst_of(target.status, result.status);
    target.time = {};
    target.cached = false;
  }
  put_in_order(indexed_.results);
  for (const auto& [heir, former] : formers_) {
    indexed_.heirs.push_back({heir, former});
  }
  if (!run.breakage.empty() && results.empty() && !stated_variant_.empty()) {
    indexed_.breakages[catalog_.find_or_add(no_test, stated_variant_)] = kept_message(run.breakage, Status::failed);
  }
  for (SilentFile& file : run.report.silent_files) {
    indexed_.silent_files.push_back({std::move(file.places), kept_message(file.cause, Status::failed)});
  }
  indexed_.stated_variant = stated_variant_;
  indexed_.info = {.id = run.id,
                   .time = run.time.value_or(TimePoint()),
                   .commit = run.commit,
                   .branch = run.branch,
                   .url = run.url.empty() ? "" : without_credentials(run.url),
                   .selective = run.selective,
                   .breakage = kept_message(run.breakage, Status::failed),
                   .unread = kept_message(run.report.unread, Status::failed),
                   .lost_parts = run.lost_parts};
  count_results(indexed_.info, indexed_.results, catalog_);
  return std::move(indexed_);
}

}  // namespace regressbot::rules
