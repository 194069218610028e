#include "notifiers/text/verdict_text.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/model/commit_range.h"
#include "core/text.h"
#include "core/utf8.h"
#include "notifiers/text/describe.h"
#include "notifiers/text/markup.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t longest_comment = 60'000;  // GitHub takes 65,536 characters
constexpr size_t most_items_listed = 32;
constexpr size_t items_listed_per_error = 4;
constexpr Detail error_detail{.excerpt_lines = 12, .excerpt_bytes = 1200};

Line name_item(const GateItem& item) {
  if (item.subject.target) {
    return describe_subject(item.subject);
  }
  return Line().words(item.subject.variant.empty() ? "The run" : "The run on ").name(item.subject.variant);
}

// GitLab takes a line that starts with a slash for a command.
std::string error_block(std::string_view error) {
  return replace_all("\n" + excerpt_of(error, error_detail), "\n/", "\n /").substr(1);
}

Section detail_item(const GateItem& item) {
  Line reason = Line().words(item.reason);
  if (!item.file.empty()) {
    reason.words(" See ").name(item.line ? fmt::format("{}:{}", item.file, *item.line) : item.file).words(".");
  }
  return {.heading = name_item(item), .facts = {reason}, .excerpt = error_block(item.error)};
}

void list_items(std::vector<Section>& sections, std::string_view heading, const GateList& list, size_t first,
                size_t most) {
  Section section{.heading = Line().words(heading)};
  const size_t end = std::min(list.items.size(), std::max(first, most));
  for (const GateItem& item : std::span(list.items).first(end).subspan(first)) {
    section.items.push_back(name_item(item).words(": " + item.reason));
  }
  if (list.count() > end) {
    section.items.push_back(Line().words("and " + count_of(list.count() - end, "more", "more")));
  }
  if (!section.items.empty()) {
    sections.push_back(std::move(section));
  }
}

std::string render_check(const PullRequestCheck& check, size_t most_listed) {
  const GateVerdict& verdict = check.verdict;
  const Tone tone = !verdict.passed() ? Tone::bad : check.parts_awaited > 0 ? Tone::neutral : Tone::good;
  Line place = Line().words("regressbot, for ").name(check.source);
  place.words(check.commit.empty() ? "" : " at ").name(short_commit(check.commit)).words(". ").link("Run", check.url);
  std::vector<Section> sections{{.facts = {place}}};
  const size_t detailed = std::min(verdict.blocking.items.size(), most_listed / items_listed_per_error);
  std::ranges::transform(std::span(verdict.blocking.items).first(detailed), std::back_inserter(sections), detail_item);
  list_items(sections, detailed > 0 ? "Also blocking" : "Blocking", verdict.blocking, detailed, most_listed);
  list_items(sections, "Excused", verdict.excused, 0, most_listed);
  list_items(sections, "Worth a look", verdict.noted, 0, most_listed);
  for (const std::string& warning : std::span(verdict.warnings).first(std::min(verdict.warnings.size(), most_listed))) {
    sections.push_back({.facts = {Line().words("Warning: " + warning)}});
  }
  return fmt::format("### {}{}\n\n{}", symbol_of(tone), summarize_check(check), render(sections, markdown_dialect()));
}

std::string render_checks(std::span<const PullRequestCheck> checks) {
  std::vector<const PullRequestCheck*> in_order;
  std::ranges::transform(checks, std::back_inserter(in_order), [](const PullRequestCheck& check) { return &check; });
  std::ranges::stable_partition(in_order, [](const PullRequestCheck* check) { return !check->verdict.passed(); });
  for (size_t most_listed = most_items_listed;; most_listed /= 2) {
    std::vector<std::string> parts;
    parts.reserve(in_order.size());
    for (const PullRequestCheck* check : in_order) {
      parts.push_back(render_check(*check, most_listed));
    }
    if (const std::string text = join(parts, "\n\n"); text.size() <= longest_comment || most_listed == 0) {
      return shorten(trim(text), longest_comment);
    }
  }
}

}  // namespace

std::string verdict_as_markdown(const std::string& source, const GateVerdict& verdict) {
  return render_checks(std::array{PullRequestCheck{.source = source, .verdict = verdict}});
}

std::string summarize_check(const PullRequestCheck& check) {
  if (check.verdict.passed() && check.parts_awaited > 0) {
    return fmt::format("Waiting for {}; so far {}", count_of(check.parts_awaited, "more part"),
                       tally_verdict(check.verdict));
  }
  return fmt::format("{}: {}", check.verdict.passed() ? "Passed" : "Blocked", tally_verdict(check.verdict));
}

std::string pull_request_marker(const config::Table& notifier) {
  return fmt::format("<!-- regressbot:gate {:x} -->", stable_hash(notifier.text("name").value_or("")));
}

bool deserves_a_comment(std::span<const PullRequestCheck> checks) {
  return std::ranges::any_of(checks, &PullRequestCheck::was_ever_red);
}

std::string pull_request_comment(const std::string& marker, std::span<const PullRequestCheck> checks) {
  return marker + "\n" + render_checks(checks);
}

}  // namespace regressbot::notifiers
