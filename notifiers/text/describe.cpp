#include "notifiers/text/describe.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/model/commit_range.h"
#include "core/model/error_text.h"
#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"
#include "notifiers/text/leads_text.h"

namespace regressbot::notifiers {
namespace {

// Where `name` stands in `text` as a whole word.
size_t find_word(std::string_view text, std::string_view name) {
  const auto is_edge = [&](size_t at) { return at >= text.size() || contains(" :,[]()", text.substr(at, 1)); };
  for (size_t at = text.find(name); !name.empty() && at != std::string_view::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || is_edge(at - 1)) && is_edge(at + name.size())) {
      return at;
    }
  }
  return std::string_view::npos;
}

// The title, with the names in it marked as names.
Line mark_names(const Alert& alert) {
  const Finding& first = alert.findings.front();
  const std::array names{std::string(shown_name(first.subject.test.value_or(""))), first.evidence.renamed_to,
                         first.subject.target.value_or("")};
  Line line;
  std::string_view rest = alert.title;
  for (const std::string& name : names) {
    if (const size_t at = find_word(rest, name); at != std::string_view::npos) {
      line.words(rest.substr(0, at)).name(name);
      rest.remove_prefix(at + name.size());
    }
  }
  return line.words(rest);
}

Line describe_run(const RunInfo& run) {
  Line line = Line().words("run ").name(shorten(run.id, 60)).words(" (");
  if (!run.commit.empty()) {
    line.words("commit ").name(short_commit(run.commit)).words(", ");
  }
  return line.words(format_time_for_people(run.time) + ")");
}

Line describe_start(const Alert& alert, const Finding& earliest, std::string_view target) {
  Line line = Line().words("In ").name(target).words(target.empty() ? "" : " of ").name(alert.source);
  const bool has_bad_run = traits_of(alert.kind).has_bad_run;
  if (earliest.first_run) {
    line.words(has_bad_run ? ", since " : ", after ").add(describe_run(*earliest.first_run));
  }
  if (earliest.last_good_run && has_bad_run) {
    line.words("; last good in run ").name(shorten(earliest.last_good_run->id, 60));
  }
  return line.words(".");
}

Line describe_end(const Alert& alert) {
  // In the order of Resolution.
  constexpr std::array endings{"Open",
                               "Recovered",
                               "Closed as removed: no longer reported",
                               "Renamed",
                               "Accepted as the new baseline",
                               "Closed because its rule no longer applies",
                               "Continued as another alert"};
  Line line = Line().words(endings.at(static_cast<size_t>(resolution_of(alert)))).words(" in ").name(alert.source);
  if (const RunRef run = last_resolved_run(alert)) {
    line.words(", as of ").add(describe_run(*run));
  }
  line.words(".");
  const auto accepted = std::ranges::find(alert.findings, Resolution::accepted, &Finding::resolution);
  if (accepted != alert.findings.end() && !accepted->evidence.accepted_by.empty()) {
    const std::string& reason = accepted->evidence.note;
    line.words(fmt::format(" {} accepted it{}", accepted->evidence.accepted_by, reason.empty() ? "." : ": " + reason));
  }
  return line;
}

void add_quarantine(Section& section, const News& news) {
  constexpr size_t most_named = 3;
  for (const QuarantineNote& note : std::span(news.quarantined).first(std::min(news.quarantined.size(), most_named))) {
    const bool is_clear_who = news.alert.findings.size() == 1;
    section.facts.push_back((is_clear_who ? Line() : Line().name(note.name).words(": ")).words(note.sentence));
  }
  if (news.quarantined.size() > most_named) {
    section.facts.push_back(
        Line().words(fmt::format("{} more are in quarantine.", news.quarantined.size() - most_named)));
  }
}

Line describe_finding(const Finding& finding) {
  Line line = describe_subject(finding.subject);
  const Evidence& evidence = finding.evidence;
  if (!evidence.renamed_to.empty()) {
    line.words(" is now ").name(evidence.renamed_to);
  }
  if (const std::string times = describe_times(evidence); !times.empty()) {
    line.words(": " + times);
  }
  return finding.is_open() && !evidence.note.empty() ? line.words(" (" + evidence.note + ")") : line;
}

std::vector<Line> list_findings(std::vector<const Finding*> findings, size_t most) {
  // Findings with a note go first, so that what changed since the alert opened is not cut off.
  std::ranges::stable_partition(findings, [](const Finding* finding) { return !finding->evidence.note.empty(); });
  const size_t shown = findings.size() <= most + 1 ? findings.size() : most;
  std::vector<Line> lines;
  lines.reserve(shown + 1);
  for (size_t i = 0; i < shown; ++i) {
    lines.push_back(describe_finding(*findings[i]));
  }
  if (shown < findings.size()) {
    lines.push_back(Line().words("and " + count_of(findings.size() - shown, "more", "more")));
  }
  return lines;
}

Line links_of(const News& news, const Finding& earliest) {
  Line line = Line().link(fmt::format("Alert {}", static_cast<int64_t>(news.alert.id)), news.links.alert);
  if (!news.alert.is_open() && news.turn == Turn::resolved) {
    const RunRef run = last_resolved_run(news.alert);
    return line.link("Run", run ? run->url : "");
  }
  const RunRef& bad = earliest.first_run;
  line.link(traits_of(news.alert.kind).has_bad_run ? "First bad run" : "Last run", bad ? bad->url : "");
  line.link("Test page", bad && bad->url == earliest.evidence.url ? "" : earliest.evidence.url);
  if (const std::optional<CommitRange> range = commit_range_of(news.alert)) {
    line.link(range->good_commit().empty() ? "Commit" : "Compare commits", range->url_in(news.links.repository));
  }
  return line;
}

Tone tone_of(const Alert& alert) {
  if (!alert.is_open()) {
    return resolution_of(alert) == Resolution::recovered ? Tone::good : Tone::neutral;
  }
  return traits_of(alert.kind).colour == KindColour::red ? Tone::bad : Tone::warning;
}

// A title says what is wrong, which would read oddly after "Resolved".
Line describe_recovery(const Alert& alert) {
  const Wording& recovery = traits_of(alert.kind).recovery;
  const Subject& first = std::ranges::find(alert.findings, Resolution::recovered, &Finding::resolution)->subject;
  const size_t others = std::ranges::count_if(alert.findings, [&](const Finding& each) {
    return each.resolution == Resolution::recovered &&
           (each.subject.test != first.test || each.subject.target != first.target);
  });
  const std::string name = first.test ? std::string(shown_name(*first.test)) : first.target.value_or("");
  Line line = Line().name(name.empty() ? alert.source : name);
  if (others > 0) {
    return line.words(fmt::format(" and {} {}", count_of(others, "other"), recovery.many));
  }
  line.words(fmt::format(" {}", recovery.one));
  const bool is_one_variant = !first.variant.empty() && std::ranges::all_of(alert.findings, [&](const Finding& each) {
    return each.subject.variant == first.variant;
  });
  return is_one_variant ? line.words(" on ").name(first.variant) : line;
}

Line heading_of(const News& news) {
  const Alert& alert = news.alert;
  if (alert.is_open()) {
    return Line()
        .words(news.turn == Turn::grew && !news.is_quiet ? "Worse: "
               : news.turn == Turn::noted                ? "Still open: "
                                                         : "")
        .add(mark_names(alert));
  }
  const Resolution resolution = resolution_of(alert);
  if (resolution == Resolution::renamed) {
    return mark_names(alert);
  }
  const bool recovered = resolution == Resolution::recovered;
  return Line()
      .words(news.turn == Turn::came_and_went ? "Came and went: "
             : recovered                      ? "Resolved: "
                                              : "Closed: ")
      .add(recovered ? describe_recovery(alert) : mark_names(alert));
}

// Whether listing the alert's one finding would only repeat its title.
bool title_says_it_all(const Alert& alert) {
  const Finding& finding = alert.findings.front();
  const Evidence& evidence = finding.evidence;
  return alert.findings.size() == 1 && (evidence.note.empty() || !finding.is_open()) &&
         contains(alert.title, shown_name(finding.subject.test.value_or(finding.subject.target.value_or("")))) &&
         contains(alert.title, finding.subject.variant) && contains(alert.title, evidence.renamed_to) &&
         (!evidence.after_seconds ||
          (alert.is_open() && contains(alert.title, format_seconds(*evidence.after_seconds))));
}

}  // namespace

std::string excerpt_of(std::string_view error, const Detail& detail) {
  static const Pattern colours(R"(\x1b\[[0-9;]*[A-Za-z])");
  const std::string text =
      colours.replace_all(std::string(trim(detail.shows_output ? error : without_captured_output(error))), "");
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty()) {
      lines.push_back(printable(line.substr(0, line.find_last_not_of(" \t\r") + 1)));
    }
  }
  return cut_error(join(lines, "\n"), detail.excerpt_bytes, detail.excerpt_lines);
}

Line describe_subject(const Subject& subject) {
  Line line = subject != Subject{} ? Line().name(name_of(subject)) : Line().words(name_of(subject));
  return subject.test && !subject.target.value_or("").empty() ? line.words(" in ").name(*subject.target) : line;
}

std::string describe_times(const Evidence& evidence) {
  if (!evidence.after_seconds) {
    return "";
  }
  if (!evidence.before_seconds) {
    return format_seconds(*evidence.after_seconds);  // over its budget from its first run
  }
  const double before = *evidence.before_seconds;
  const double after = *evidence.after_seconds;
  const std::string times = fmt::format("{} → {}", format_seconds(before), format_seconds(after));
  return before > 0 ? fmt::format("{} ({})", times, format_ratio(after / before)) : times;
}

std::vector<const Finding*> findings_to_tell(const Alert& alert) {
  const bool any_open = std::ranges::any_of(alert.findings, &Finding::is_open);
  std::vector<const Finding*> findings;
  for (const Finding& finding : alert.findings) {
    if (finding.is_open() || !any_open) {
      findings.push_back(&finding);
    }
  }
  return findings;
}

Resolution resolution_of(const Alert& alert) {
  const auto recovered = std::ranges::find(alert.findings, Resolution::recovered, &Finding::resolution);
  return recovered == alert.findings.end() ? alert.findings.front().resolution : Resolution::recovered;
}

RunRef last_resolved_run(const Alert& alert) {
  RunRef last;
  for (const Finding& finding : alert.findings) {
    if (finding.resolved_run && (!last || finding.resolved_run->time > last->time)) {
      last = finding.resolved_run;
    }
  }
  return last;
}

Section describe(const News& news, const Detail& detail) {
  const Alert& alert = news.alert;
  const std::vector<const Finding*> findings = findings_to_tell(alert);
  const Finding& first = *findings.front();
  const Finding& earliest = earliest_finding(alert);
  const bool only_the_end = !alert.is_open() && news.turn == Turn::resolved;
  Section section{.tone = tone_of(alert), .heading = heading_of(news)};
  if (!only_the_end) {
    // The runs of `compare` have no times, and "since run" would mean nothing there.
    const bool has_start = !earliest.first_run || earliest.first_run->time != TimePoint{};
    const bool is_listed = !has_start || !title_says_it_all(alert);
    if (has_start) {
      section.facts.push_back(
          describe_start(alert, earliest, !is_listed && first.subject.test ? first.subject.target.value_or("") : ""));
    }
    if (alert.is_open()) {
      std::ranges::move(describe_leads(alert), std::back_inserter(section.facts));
    }
    if (is_listed) {
      section.items = list_findings(findings, detail.findings);
    }
    section.excerpt = excerpt_of(first.evidence.error, detail);
    if (!first.evidence.reason.empty()) {
      section.closing.push_back(Line().words("Why: " + first.evidence.reason));
    }
  }
  if (alert.is_open() && findings.size() < alert.findings.size()) {
    section.facts.push_back(Line().words(fmt::format("Still open: {} of {}.", findings.size(), alert.findings.size())));
  } else if (!alert.is_open() && resolution_of(alert) != Resolution::renamed) {
    section.facts.push_back(describe_end(alert));
  }
  add_quarantine(section, news);
  if (Line links = links_of(news, earliest); !links.empty()) {
    section.link = links.spans().front();
    section.closing.push_back(std::move(links));
  }
  return section;
}

}  // namespace regressbot::notifiers
