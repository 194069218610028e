#include "daemon/cli/output/explanation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/json.h"
#include "core/model/alert_json.h"
#include "core/text.h"
#include "daemon/cli/output/terminal.h"
#include "daemon/judge/gate/quarantine.h"

namespace regressbot::cli {
namespace {

std::string strip_of(std::span<const rules::PastResult> results) {
  std::string letters;
  for (const rules::PastResult& past : results) {
    letters += letter_of(past.result);
  }
  return letters;
}

// A bar a run, under the strip's letters; a gap where a run gave no time.
std::string sparkline_of(std::span<const rules::PastResult> results) {
  constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  double least = HUGE_VAL;
  double most = 0;
  for (const rules::PastResult& past : results) {
    if (past.result.is_timed()) {
      least = std::min(least, past.result.time.seconds());
      most = std::max(most, past.result.time.seconds());
    }
  }
  if (least > most) {
    return {};
  }
  // The scale spans at least half the level, so that a steady test is drawn flat.
  const double range = std::max({most - least, least / 2, 1e-12});
  std::string line;
  for (const rules::PastResult& past : results) {
    line += past.result.is_timed() ? bars.at(std::lround(7 * (past.result.time.seconds() - least) / range)) : " ";
  }
  return fmt::format("{}  {} to {}", line, format_seconds(least), format_seconds(most));
}

void print_history(const rules::Explanation& explanation) {
  Columns rows;
  const std::vector<rules::PastResult>& results = explanation.results;
  if (!results.empty()) {
    rows.add({{"Runs", Tone::faint},
              {fmt::format("{} to {}, the latest at {}", results.front().run->id, results.back().run->id,
                           format_time_for_people(results.back().run->time))}});
    rows.add({{"Status", Tone::faint}, {.text = strip_of(results), .is_strip = true}});
  }
  if (const std::string sparkline = sparkline_of(results); !sparkline.empty()) {
    rows.add({{"Time", Tone::faint}, {sparkline, Tone::accent}});
  }
  const std::optional<rules::Baseline>& baseline = explanation.baseline;
  rows.add({{"Baseline", Tone::faint},
            {!baseline ? "none: no fresh pass has a time"
                       : fmt::format("{}, noise ±{:.0f}%, from {}{}", format_seconds(baseline->seconds),
                                     100 * baseline->noise, count_of(baseline->runs, "run"),
                                     explanation.slower_since ? " before run " + explanation.slower_since->id : "")}});
  rows.print(2);
}

void print_verdicts(std::span<const rules::RuleVerdict> verdicts) {
  constexpr size_t columns_before_text = 22;
  Columns rows;
  for (const rules::RuleVerdict& verdict : verdicts) {
    std::vector<Columns::Cell> row{
        {std::string(to_string(verdict.kind)), verdict.has_fired ? tone_of(verdict.kind) : Tone::plain},
        {verdict.has_fired ? "fired" : "quiet", verdict.has_fired ? tone_of(verdict.kind) : Tone::faint},
        {}};
    for (std::string& line : wrap(verdict.why, terminal_width() - columns_before_text)) {
      row.back().text = std::move(line);
      rows.add(std::exchange(row, {{}, {}, {}}));
    }
  }
  rows.print(2);
}

Json explanation_json(const Explained& explained) {
  const rules::Explanation& explanation = explained.explanation;
  Json json = subject_to_json(explanation.subject);
  json["source"] = explained.source;
  json["quarantine"] = daemon::latest_stay_to_json(explained.quarantine, explanation.subject);
  json["history"] = Json::array();
  for (const rules::PastResult& past : explanation.results) {
    Json& entry = json["history"].emplace_back();
    entry["run"] = past.run->id;
    entry["status"] = to_string(past.result.status);
    entry["seconds"] = json_or_null(past.result.time.optional_seconds());
  }
  Json& baseline = json["baseline"];
  if (explanation.baseline) {
    baseline["seconds"] = explanation.baseline->seconds;
    baseline["noise"] = explanation.baseline->noise;
    baseline["runs"] = explanation.baseline->runs;
  }
  for (const rules::RuleVerdict& verdict : explanation.verdicts) {
    Json& entry = json["rules"].emplace_back();
    entry["kind"] = to_string(verdict.kind);
    entry["fired"] = verdict.has_fired;
    entry["why"] = verdict.why;
  }
  for (const config::SettingInForce& setting : explanation.settings) {
    Json& entry = json["settings"].emplace_back();
    entry["key"] = setting.key;
    entry["value"] = setting.value;
    entry["from"] = setting.origin;
  }
  return json;
}

}  // namespace

void print_explanation(const Explained& explained) {
  const rules::Explanation& explanation = explained.explanation;
  const Subject& subject = explanation.subject;
  const std::string target = subject.test && !subject.target->empty() ? *subject.target + " in " : "";
  print(paint(Tone::strong, name_of(subject)) + paint(Tone::faint, fmt::format("  {}{}", target, explained.source)));
  print_history(explanation);
  print_heading("Rules");
  print_verdicts(explanation.verdicts);
  if (const QuarantineEntry* entry = explained.quarantine.latest_for(subject)) {
    const TimePoint now = explained.quarantine.now();
    const bool is_counting = entry->is_automatic() && entry->is_in_force(now);
    print_heading("Quarantine");
    print_paragraph(
        Tone::plain,
        describe_quarantine(*entry, now) + (is_counting ? fmt::format(" It has had {}.", entry->clean_runs) : ""), 2);
  }
  print_heading("Settings");
  Columns rows;
  for (const config::SettingInForce& setting : explanation.settings) {
    const bool is_default = setting.origin == "default";
    const std::optional<Kind> kind = parse_kind(setting.key.substr(0, setting.key.find('.')));
    const bool is_about_the_source = kind && !traits_of(*kind).is_about_tests;
    if (!is_about_the_source && !(is_default && setting.key.ends_with(".enabled"))) {
      rows.add({{setting.key},
                {setting.value, is_default ? Tone::plain : Tone::strong},
                {setting.origin, is_default ? Tone::faint : Tone::accent}});
    }
  }
  rows.print(2);
}

void print_explanations_as_json(std::span<const Explained> all) {
  Json list = Json::array();
  for (const Explained& explained : all) {
    list.push_back(explanation_json(explained));
  }
  print(dump_json(list, 2));
}

}  // namespace regressbot::cli
