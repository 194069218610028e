#include "forge/code/code_owners.h"

#include <algorithm>
#include <span>

#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::forge {
namespace {

// Up to a comment. A backslash keeps a space or a "#" in a word.
std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words(1);
  for (size_t at = 0; at < line.size() && (line[at] != '#' || !words.back().empty()); ++at) {
    if (line[at] == ' ' || line[at] == '\t') {
      words.emplace_back();
    } else if (line[at] == '\\') {
      words.back() += line.substr(at++, 2);
    } else {
      words.back() += line[at];
    }
  }
  std::erase(words, "");
  return words;
}

std::vector<std::string> owners_among(std::vector<std::string> words) {
  std::erase_if(words, [](const std::string& word) { return !contains(word, "@"); });
  return words;
}

// Which beginnings of the path each further part of the pattern can have reached.
bool fits_path(std::span<const std::string> parts, std::span<const std::string_view> path) {
  std::vector<bool> reached(path.size() + 1);
  reached[0] = true;
  for (const std::string& part : parts) {
    std::vector<bool> next(reached.size());
    for (size_t end = 0; end < next.size(); ++end) {
      next[end] = part == "**" ? reached[end] || (end > 0 && next[end - 1])
                               : end > 0 && reached[end - 1] && glob_matches(part, path[end - 1]);
    }
    reached = std::move(next);
  }
  return reached.back();
}

}  // namespace

CodeOwners::Rule CodeOwners::read_rule(std::vector<std::string> words, const std::vector<std::string>& usual_owners) {
  const std::string first = std::move(words.front());
  words.erase(words.begin());
  Rule rule{.owners = words.empty() ? usual_owners : owners_among(std::move(words)),
            .excludes = first.starts_with('!')};
  const std::string_view pattern = std::string_view(first).substr(rule.excludes ? 1 : 0);
  const size_t slash = pattern.find('/');
  if (slash == std::string_view::npos || (slash > 0 && slash + 1 == pattern.size())) {
    rule.parts.emplace_back("**");
  }
  for (const std::string_view part : split(pattern, '/')) {
    if (!part.empty()) {
      rule.parts.emplace_back(part);
    }
  }
  // A folder's rule holds for all that is in it, but "docs/*" does not reach into the folders of docs.
  if (pattern.ends_with('/')) {
    rule.parts.emplace_back("*");
  }
  if (!pattern.ends_with("/*")) {
    rule.parts.emplace_back("**");
  }
  return rule;
}

CodeOwners::CodeOwners(std::string_view text) : sections_(1) {
  static const Pattern heading(R"(^(\^?\[[^\]]+\](?:\[\d+\])?)(?:\s|$))");
  const std::string decoded = decode_text(std::string(text));
  size_t section = 0;
  std::vector<std::string> usual_owners;
  for (std::string_view line : split(decoded, '\n')) {
    line = trim(line);
    if (const std::optional<std::string> head = heading.capture(line)) {
      const std::string name = to_lower(head->substr(head->find('['), head->find(']') - head->find('[')));
      section = std::ranges::find(sections_, name, &Section::name) - sections_.begin();
      if (section == sections_.size()) {
        sections_.push_back({name});
      }
      usual_owners = owners_among(words_of(line.substr(head->size())));
    } else if (std::vector<std::string> words = words_of(line); !words.empty()) {
      sections_[section].rules.push_back(read_rule(std::move(words), usual_owners));
    }
  }
}

std::vector<std::string> CodeOwners::owners_of(std::string_view path) const {
  const std::vector<std::string_view> parts = split(path, '/');
  std::vector<std::string> owners;
  for (const Section& section : sections_) {
    const Rule* last = nullptr;
    for (const Rule& rule : section.rules) {
      if ((last == nullptr || !last->excludes) && fits_path(rule.parts, parts)) {
        last = &rule;
      }
    }
    if (last != nullptr && !last->excludes) {
      add_distinct(owners, last->owners);
    }
  }
  return owners;
}

}  // namespace regressbot::forge
