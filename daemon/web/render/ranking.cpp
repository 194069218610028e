#include "daemon/web/render/ranking.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/text.h"

namespace regressbot::web {
namespace {

using WordSet = uint32_t;  // a bit for each word of the query
constexpr size_t most_words = 32;

// For each test id, the words of the query that are in none of the test's, target's and variant's names.
IdMap<WordSet> words_lacking(const Catalog& catalog, std::string_view query) {
  const std::string lower = to_lower(query);
  std::vector<std::string_view> words = split(lower, ' ');
  std::erase(words, "");
  words.resize(std::min(words.size(), most_words));
  const auto all_words = static_cast<WordSet>((uint64_t{1} << words.size()) - 1);
  IdMap<WordSet> lacking;
  for (const TestId id : catalog.ids()) {
    lacking[id] = catalog.parent_of(id) == no_test ? all_words : lacking[catalog.parent_of(id)];
    if (lacking[id] == 0) {
      continue;  // so that names are not even loaded without a query
    }
    const std::string name = to_lower(catalog.name_of(id));
    for (size_t word = 0; word < words.size(); ++word) {
      lacking[id] &= ~(static_cast<WordSet>(contains(name, words[word])) << word);
    }
  }
  return lacking;
}

IdMap<bool> which_have_children(const Catalog& catalog) {
  IdMap<bool> has_children;
  for (const TestId id : catalog.ids()) {
    if (const TestId parent = catalog.parent_of(id); parent != no_test) {
      has_children[parent] = true;
    }
  }
  return has_children;
}

}  // namespace

Ranking::Ranking(daemon::SourceView& view, std::vector<store::OpenFinding> findings, std::string_view query)
    : findings_(std::move(findings)) {
  const Catalog& catalog = view.catalog();
  for (uint32_t place = 0; place < findings_.size(); ++place) {
    if (const TestId id = findings_[place].series; catalog.contains(id)) {
      first_finding_[id].place = std::min(first_finding_[id].place, place);
    }
  }
  const IdMap<WordSet> lacking = words_lacking(catalog, query);
  const IdMap<bool> has_children = which_have_children(catalog);
  for (const TestId id : catalog.ids()) {
    const bool has_finding = finding_on(id) != nullptr;
    if (lacking[id] == 0 && catalog.parent_of(id) != no_test && (has_finding || !has_children[id])) {
      if (const daemon::TestSummary summary = view.summary(id); summary.is_current || has_finding) {
        rows_.push_back(row_of(id, summary));
      }
    }
  }
}

Ranking::Row Ranking::row_of(TestId id, const daemon::TestSummary& summary) const {
  Row row{.id = id, .tier = Tier::absent};
  if (!summary.is_absent) {
    row.tier = summary.failing > 0 ? Tier::failing : summary.flips > 0 ? Tier::flaky : Tier::calm;
    row.flakiness =
        summary.flips > 1 ? static_cast<float>(flakiness_of(summary)) : 0;  // one flip is a break and its fix
    row.seconds = static_cast<float>(summary.usual_seconds.value_or(0));
  }
  if (finding_on(id) != nullptr) {
    row.tier = Tier::alerting;
  }
  return row;
}

std::vector<TestId> Ranking::most_troubled(size_t begin, size_t end) {
  const auto order = [&](const Row& row) {
    return std::tuple(row.tier, std::as_const(first_finding_)[row.id].place, -row.flakiness, row.id);
  };
  const auto first = rows_.begin() + static_cast<ptrdiff_t>(begin);
  const auto last = rows_.begin() + static_cast<ptrdiff_t>(end);
  std::ranges::nth_element(rows_, first, {}, order);
  std::ranges::partial_sort(first, last, rows_.end(), {}, order);
  std::vector<TestId> ids(end - begin);
  std::ranges::transform(first, last, ids.begin(), &Row::id);
  return ids;
}

std::vector<TestId> Ranking::highest(float Row::* measure, size_t count) {
  const auto last = rows_.begin() + static_cast<ptrdiff_t>(std::min(count, rows_.size()));
  std::ranges::partial_sort(rows_, last, {}, [&](const Row& row) { return std::pair(-(row.*measure), row.id); });
  std::vector<TestId> ids;
  for (auto row = rows_.begin(); row != last && (*row).*measure > 0; ++row) {
    ids.push_back(row->id);
  }
  return ids;
}

const store::OpenFinding* Ranking::finding_on(TestId test) const {
  return first_finding_[test].place < findings_.size() ? &findings_[first_finding_[test].place] : nullptr;
}

double flakiness_of(const daemon::TestSummary& summary) {
  return summary.verdicts > 0 ? static_cast<double>(summary.flips) / summary.verdicts : 0;
}

}  // namespace regressbot::web
