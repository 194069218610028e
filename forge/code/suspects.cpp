#include "forge/code/suspects.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::forge {
namespace {

// Only the order of these matters.
constexpr int named_by_the_error = 600;
constexpr int is_the_test = 500;
constexpr int is_what_is_tested = 400;
constexpr int is_beside_the_test = 300;
constexpr int is_a_build_file = 200;
constexpr int is_other_code = 100;  // and one more for each folder that it shares with the test
constexpr int is_a_document = 0;

struct Closeness {
  int score = is_other_code;
  std::string reason;
};

// "cart" for test_cart.py, CartTest.java and cart.spec.ts.
std::string subject_of_file(const std::filesystem::path& file) {
  static const Pattern marks(R"(^test_?|[_-]?(?:unit|g)?(?:tests?|spec)$)");
  const std::string name = to_lower(file.filename().string());
  return marks.replace_all(name.substr(0, name.find('.')), "");
}

// Stack traces of Java and Go give only a file's name. Where an error gives folders too, they must agree.
bool is_named_in(std::string_view errors, const std::filesystem::path& file) {
  static const Pattern path_character(R"([\w.-])");
  const std::string name = file.filename().string();
  const std::string folder = file.parent_path().filename().string();
  for (size_t at = errors.find(name); contains(name, ".") && at != std::string_view::npos;
       at = errors.find(name, at + 1)) {
    const std::string_view before = errors.substr(0, at);
    const std::string_view after = errors.substr(at + name.size(), 1);
    const bool has_folder = before.ends_with('/') || before.ends_with('\\');
    const bool starts_right = has_folder ? before.substr(0, at - 1).ends_with(folder)
                                         : at == 0 || !path_character.found_in(before.substr(at - 1));
    if (starts_right && (after == "." || !path_character.found_in(after))) {
      return true;
    }
  }
  return false;
}

Closeness closeness_of(const std::filesystem::path& file, const Clues& clues) {
  static const Pattern document(
      R"((?i)\.(?:md|rst|adoc|png|svg|jpe?g)$|^docs?/|(?:^|/)(?:LICENSE|CODEOWNERS|CHANGELOG)[^/]*$)");
  static const Pattern build_file(
      R"((?:^|/)(?:requirements[^/]*\.txt|pyproject\.toml|conftest\.py|package(?:-lock)?\.json|[^/]*\.lock|go\.(?:mod|sum))"
      R"(|pom\.xml|[^/]*\.gradle(?:\.kts)?|Cargo\.toml|CMakeLists\.txt|(?:MODULE|BUILD)(?:\.bazel)?|Dockerfile)$)");
  const std::string path = file.string();
  if (std::ranges::count(clues.test_files, path) > 0) {
    return {is_the_test, fmt::format("changed {}, the test's own file", path)};
  }
  if (is_named_in(clues.errors, file)) {
    return {named_by_the_error, fmt::format("changed {}, which the error names", path)};
  }
  if (document.found_in(path)) {
    return {is_a_document, "changed only documents"};
  }
  Closeness best = build_file.found_in(path)
                       ? Closeness{is_a_build_file, fmt::format("changed {}, which sets up the build", path)}
                       : Closeness{is_other_code, "changed no file near the test"};
  const std::string subject = subject_of_file(file);
  for (const std::filesystem::path test : clues.test_files) {
    const auto shared = static_cast<int>(std::distance(file.begin(), std::ranges::mismatch(file, test).in1));
    Closeness own{is_other_code + shared, fmt::format("changed {}, in the test's part of the tree", path)};
    if (!subject.empty() && subject == subject_of_file(test)) {
      own = {is_what_is_tested + shared, fmt::format("changed {}, which the test is named after", path)};
    } else if (file.parent_path() == test.parent_path()) {
      own = {is_beside_the_test, fmt::format("changed {}, in the test's folder", path)};
    }
    best = own.score > best.score ? own : best;
  }
  return best;
}

int64_t pull_request_named_in(const LoggedCommit& logged) {
  static const Pattern squashed(R"(\(#(\d+)\)$)");
  static const Pattern merged(R"((?m)^(?:Merge pull request #|See merge request \S*!)(\d+))");
  const std::optional<std::string> number = merged.capture(logged.message);
  return parse_integer(number ? *number : squashed.capture(logged.commit.subject).value_or("")).value_or(0);
}

// The commits that a merge brought are those of its other parents that no earlier commit of the main line has.
std::map<std::string, int64_t> pull_requests_by_merge(std::span<const LoggedCommit> log) {
  std::map<std::string, const LoggedCommit*> by_id;
  for (const LoggedCommit& each : log) {
    by_id[each.commit.id] = &each;
  }
  std::vector<const LoggedCommit*> main_line;
  for (auto at = by_id.find(log.front().commit.id); at != by_id.end() && main_line.size() < log.size();) {
    main_line.push_back(at->second);
    at = at->second->parents.empty() ? by_id.end() : by_id.find(at->second->parents.front());
  }
  std::map<std::string, int64_t> numbers;
  for (const LoggedCommit* merge : std::views::reverse(main_line)) {
    const int64_t number = pull_request_named_in(*merge);
    for (std::vector<const LoggedCommit*> left{merge}; !left.empty();) {
      const LoggedCommit* each = left.back();
      left.pop_back();
      if (!numbers.emplace(each->commit.id, number).second) {
        continue;
      }
      for (const std::string& parent : each->parents) {
        if (by_id.contains(parent)) {
          left.push_back(by_id.at(parent));
        }
      }
    }
  }
  return numbers;
}

}  // namespace

void find_pull_requests(std::span<LoggedCommit> log) {
  if (log.empty()) {
    return;
  }
  std::map<std::string, int64_t> merged_by = pull_requests_by_merge(log);
  for (LoggedCommit& logged : log) {
    const int64_t number = merged_by[logged.commit.id];
    logged.commit.pull_request = number != 0 ? number : pull_request_named_in(logged);
  }
}

std::vector<Commit> rank_suspects(std::span<const LoggedCommit> log, const Clues& clues) {
  const auto is_merge = [](const LoggedCommit& each) { return each.parents.size() > 1; };
  const bool has_only_merges = std::ranges::all_of(log, is_merge);
  std::multimap<int, Commit, std::greater<>> ranked;
  for (const LoggedCommit& logged : log) {
    if (is_merge(logged) && !has_only_merges) {
      continue;
    }
    std::optional<Closeness> best;
    for (const std::string& file : logged.files) {
      if (Closeness own = closeness_of(file, clues); !best || own.score > best->score) {
        best = std::move(own);
      }
    }
    Commit commit = logged.commit;
    commit.reason = best.value_or(Closeness()).reason;
    ranked.emplace(best.value_or(Closeness()).score, std::move(commit));
  }
  std::vector<Commit> suspects;
  suspects.reserve(ranked.size());
  for (auto& [score, commit] : ranked) {
    suspects.push_back(std::move(commit));
  }
  return suspects;
}

void add_links(Commit& commit, const std::string& repository) {
  if (commit.url.empty() && !repository.empty()) {
    commit.url = fmt::format("{}/commit/{}", repository, commit.id);
  }
  const size_t end = commit.url.rfind("/commit/");
  if (commit.pull_request != 0 && end != std::string::npos) {
    const std::string base = commit.url.substr(0, end);
    const char* pages = base.ends_with("/-")       ? "merge_requests"
                        : contains(base, "gitlab") ? "-/merge_requests"
                                                   : "pull";
    commit.pull_request_url = fmt::format("{}/{}/{}", base, pages, commit.pull_request);
  }
}

}  // namespace regressbot::forge
