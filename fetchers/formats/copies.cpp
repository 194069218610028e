#include "fetchers/formats/copies.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_set>

#include "core/pattern.h"
#include "core/text.h"
#include "fetchers/formats/readers/readers.h"

namespace regressbot::formats {
namespace {

// A report can be a copy only of those that rank before it.
enum class Rank { original, runners_own, table_of_tests, table_of_classes };

Rank rank_of(const Report& report) {
  if (report.format == table_format.name) {
    return count_cases(report) > 0 ? Rank::table_of_tests : Rank::table_of_classes;
  }
  const bool is_runners_own = report.format == jest_format.name || report.format == playwright_format.name ||
                              report.format == pytest_html_format.name;
  return is_runners_own ? Rank::runners_own : Rank::original;
}

// Formats differ in what they put before a test's own name, and in the marks between the parts. So this hashes the
// name's last part, its last two and so on, without marks. The last hash is that of the whole name.
std::vector<uint64_t> hashes_of_endings(const std::string& name) {
  constexpr size_t most_parts = 32;
  constexpr uint64_t fnv_prime = 0x100000001B3;
  const std::string plain = replace_all(name, "›", ">");
  std::vector<uint64_t> hashes;
  uint64_t hash = 0;
  for (const char letter : std::string(plain.rbegin(), plain.rend())) {
    if (const auto c = static_cast<unsigned char>(letter); c >= 0x80 || std::isalnum(c) != 0) {
      hash = (hash ^ c) * fnv_prime;
    } else if (std::string_view(".:>/\\#").find(letter) != std::string_view::npos && hashes.size() < most_parts) {
      hashes.push_back(hash);
    }
  }
  hashes.push_back(hash);
  return hashes;
}

class Originals {
 public:
  void add(const Report& report) {
    for (const Target& target : report.targets) {
      if (target.benchmark) {
        continue;
      }
      add_name(target.name);
      has_failure_ = has_failure_ || target.stated_status == Status::failed;
      for (const Case& record : target.cases) {
        add_name(record.name);
        // A page may show a try that failed as a failure, where the original says that the test is flaky.
        has_failure_ = has_failure_ || record.status == Status::failed || record.status == Status::flaky;
      }
    }
  }

  // A report without tests is known by any of its targets.
  bool has_original_of(const Report& report) const {
    size_t tests = 0;
    bool has_target = false;
    for (const Target& target : report.targets) {
      if (!has_failure_ && status_of(target) == Status::failed) {
        return false;
      }
      has_target = has_target || has_name(target.name);
      tests += std::ranges::count_if(target.cases, [&](const Case& record) { return has_name(record.name); });
    }
    const size_t cases = count_cases(report);
    return cases == 0 ? has_target : 2 * tests > cases;
  }

 private:
  void add_name(const std::string& name) {
    const std::vector<uint64_t> hashes = hashes_of_endings(name);
    endings_.insert(hashes.begin(), hashes.end());
  }

  bool has_name(const std::string& name) const {
    static const Pattern groups("^.*(::| › )");
    return endings_.contains(hashes_of_endings(groups.replace_all(name, "")).back());
  }

  std::unordered_set<uint64_t> endings_;
  bool has_failure_ = false;
};

}  // namespace

void empty_copies(std::span<Report> reports) {
  std::map<Rank, std::vector<Report*>> by_rank;
  for (Report& report : reports) {
    by_rank[rank_of(report)].push_back(&report);
  }
  Originals originals;
  for (const auto& [rank, members] : by_rank) {
    for (Report* report : members) {
      if (rank != by_rank.begin()->first && originals.has_original_of(*report)) {
        *report = {};
      }
    }
    if (rank != by_rank.rbegin()->first) {
      std::ranges::for_each(members, [&](const Report* report) { originals.add(*report); });
    }
  }
}

Report join_without_copies(std::vector<Report> reports) {
  empty_copies(reports);
  // With the format of a lesser part, the whole would be taken for a page or a copy.
  const auto best = std::ranges::min_element(
      reports, {}, [](const Report& report) { return std::pair(report.format.empty(), rank_of(report)); });
  Report joined{.format = best == reports.end() ? "" : best->format};
  for (Report& report : reports) {
    append_report(joined, std::move(report));
  }
  return joined;
}

}  // namespace regressbot::formats
