#include "rules/identity/repeats.h"

#include <algorithm>
#include <utility>

namespace regressbot::rules {
namespace {

using Records = std::span<const RepeatedRecord>;

bool has_failed(const RepeatedRecord& record) { return record.result.status == Status::failed; }
bool is_skipped(const RepeatedRecord& record) { return record.result.status == Status::skipped; }
bool is_pass(const RepeatedRecord& record) { return has_passed(record.result.status); }

std::vector<Records> by_suite(Records records) {
  std::vector<Records> groups;
  while (!records.empty()) {
    const auto end =
        std::ranges::find_if(records, [&](const RepeatedRecord& each) { return each.suite != records[0].suite; });
    groups.emplace_back(records.begin(), end);
    records = {end, records.end()};
  }
  return groups;
}

// What the repeats of a whole suite say about any one of them.
struct SuiteRepeats {
  size_t names = 0;
  size_t extra_records = 0;
  bool has_plain_repeat = false;  // of a test that never failed, so they are loops or parameters
};

enum class Meaning : uint8_t { worst, retries, unlisted_failures, namesakes };

Meaning meaning_of(Records records, const Suite& suite, const SuiteRepeats& repeats) {
  if (suite.repeats == Repeats::namesakes || records.back().is_namesake) {
    return Meaning::namesakes;
  }
  if (suite.repeats != Repeats::guessed && suite.repeats != Repeats::bare_retries) {
    return suite.repeats == Repeats::retries ? Meaning::retries : Meaning::worst;
  }
  const size_t names = suite.records - repeats.extra_records;
  if (suite.repeats == Repeats::bare_retries && std::ranges::all_of(records, is_pass)) {
    return names > 1 && repeats.names == names ? Meaning::worst : Meaning::unlisted_failures;  // or all ran twice
  }
  const bool fails_then_passes = std::ranges::is_partitioned(records, has_failed) && is_pass(records.back());
  return fails_then_passes && !repeats.has_plain_repeat ? Meaning::retries : Meaning::worst;
}

void merge_into(RepeatedRecord& test, const RepeatedRecord& later, bool is_retry) {
  test.result = is_retry ? as_retry(test.result, later.result) : as_repeat(test.result, later.result);
  for (std::string RepeatedRecord::* note : {&RepeatedRecord::message, &RepeatedRecord::location}) {
    if ((test.*note).empty()) {
      test.*note = later.*note;
    }
  }
}

void add_tests(Namesakes& tests, Records records, Meaning meaning) {
  for (const RepeatedRecord& record : records) {
    if (record.is_retry && !tests.empty()) {
      const auto failed = std::ranges::find_if(tests, has_failed);
      merge_into(failed == tests.end() ? tests.back() : *failed, record, true);
    } else if (&record == records.data() || meaning == Meaning::namesakes) {
      tests.push_back(record);
    } else {
      if (meaning == Meaning::unlisted_failures) {
        tests.back().result.status = Status::failed;
      }
      merge_into(tests.back(), record, meaning != Meaning::worst);
    }
  }
}

bool comes_first(const RepeatedRecord& a, const RepeatedRecord& b) {
  return a.file != b.file ? a.file < b.file : does_worse(a.result, b.result);
}

}  // namespace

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
  first.expected_failure = first.status == Status::skipped && (first.expected_failure || second.expected_failure);
  first.ends_report = first.ends_report || second.ends_report;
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

bool does_worse(const Result& a, const Result& b) {
  return a.status != b.status ? worst_of(a.status, b.status) == a.status : a.time.seconds() > b.time.seconds();
}

void merge_tries(std::span<Namesakes> names, std::span<const Suite> suites) {
  std::vector<SuiteRepeats> repeats(names.empty() ? 0 : suites.size());
  for (const Namesakes& records : names) {
    for (const Records group : by_suite(records)) {
      SuiteRepeats& of_suite = repeats[group.front().suite];
      of_suite.names += group.size() > 1 ? 1 : 0;
      of_suite.extra_records += group.size() - 1;
      of_suite.has_plain_repeat |= group.size() > 1 && std::ranges::all_of(group, is_pass);
    }
  }
  for (Namesakes& records : names) {
    Namesakes tests;
    const bool has_run = !std::ranges::all_of(records, is_skipped);
    for (const Records group : by_suite(records)) {
      const size_t suite = group.front().suite;
      // Some runners list the tests of every other shard as skipped.
      if (!std::ranges::all_of(group, is_skipped) || (!has_run && tests.empty())) {
        add_tests(tests, group, meaning_of(group, suites[suite], repeats[suite]));
      }
    }
    std::ranges::stable_sort(tests, comes_first);
    records = std::move(tests);
  }
}

}  // namespace regressbot::rules
