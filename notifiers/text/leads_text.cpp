#include "notifiers/text/leads_text.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/model/commit_range.h"
#include "core/text.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t most_owners_named = 6;
constexpr size_t most_suspects_listed = 10;

std::string count_of_commits(const Leads& leads) {
  return (leads.is_range_cut ? "more than " : "") + count_of(leads.commits_in_range, "commit");
}

Line describe_cause(const Alert& alert) {
  const Leads& leads = alert.leads;
  const std::optional<CommitRange> range = commit_range_of(alert);
  if (leads.culprit) {
    return Line()
        .words(fmt::format("Bisected, {} sure: ", format_confidence(leads.culprit->confidence)))
        .add(describe_commit(leads.culprit->commit));
  }
  if (alert.kind == Kind::flaky) {
    const bool has_commit = range && !range->first_bad->commit.empty();
    return Line().words(has_commit ? "A flake shows by chance, so its cause may lie well before its first failure."
                                   : "");
  }
  if (range && range->is_same_commit()) {
    return Line().words("The code did not change: the last good run had the same commit.");
  }
  if (leads.suspects.empty()) {
    return {};
  }
  const Commit& first = leads.suspects.front();
  if (leads.commits_in_range == 1) {
    return Line().words("The only commit between them: ").add(describe_commit(first));
  }
  return Line()
      .words(fmt::format("Likeliest of {}{}: ", count_of_commits(leads),
                         first.reason.empty() ? "" : " (" + first.reason + ")"))
      .add(describe_commit(first));
}

Line describe_owners(const Leads& leads) {
  Line line;
  for (size_t i = 0; i < std::min(leads.owners.size(), most_owners_named); ++i) {
    line.words(i == 0 ? "Owned by " : ", ").name(leads.owners[i]);
  }
  if (leads.owners.size() > most_owners_named) {
    line.words(fmt::format(" and {} more", leads.owners.size() - most_owners_named));
  }
  return line.empty() ? line : line.words(".");
}

}  // namespace

Line describe_commit(const Commit& commit) {
  const Line links = Line()
                         .link("Commit", commit.url)
                         .link(fmt::format("Pull request {}", commit.pull_request), commit.pull_request_url);
  Line line = Line().name(short_commit(commit.id)).words(" by ").name(commit.author).words(": ").name(commit.subject);
  if (commit.pull_request != 0 && commit.pull_request_url.empty()) {
    line.words(fmt::format(" (pull request {})", commit.pull_request));
  }
  return links.empty() ? line : line.words(" ").add(links);
}

std::vector<Line> describe_leads(const Alert& alert) {
  std::vector<Line> lines{describe_cause(alert), describe_owners(alert.leads)};
  std::erase_if(lines, [](const Line& line) { return line.empty(); });
  return lines;
}

Section suspects_section(const Alert& alert) {
  const Leads& leads = alert.leads;
  const bool is_flake = alert.kind == Kind::flaky;
  Section section{
      .heading = Line().words(is_flake ? "The commits just before its first failure" : "Suspects, likeliest first")};
  if (leads.culprit || leads.suspects.size() < (is_flake ? 1 : 2)) {
    return section;
  }
  for (const Commit& suspect : std::span(leads.suspects).first(std::min(leads.suspects.size(), most_suspects_listed))) {
    section.items.push_back(describe_commit(suspect).words(suspect.reason.empty() ? "" : " (" + suspect.reason + ")"));
  }
  if (leads.commits_in_range > section.items.size()) {
    section.closing.push_back(Line().words(fmt::format("These are the first of {}.", count_of_commits(leads))));
  }
  return section;
}

}  // namespace regressbot::notifiers
