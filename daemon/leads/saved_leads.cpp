#include "daemon/leads/saved_leads.h"

#include <fmt/core.h>

#include "core/json.h"
#include "core/model/alert_json.h"

namespace regressbot::daemon {
namespace {

std::string key_of_lead(std::string_view kind, AlertId alert) {
  return fmt::format("{}/{}", kind, static_cast<int64_t>(alert));
}

}  // namespace

AlertLookUp SavedLeads::look_up_of(AlertId alert) const {
  const Json saved = parse_json_or_null(state_.get(key_of_lead("alert", alert)).value_or(""));
  AlertLookUp look_up{.asked = json_text(saved, "asked"),
                      .unknown_at = json_text(saved, "unknown_at"),
                      .commits_in_range = static_cast<size_t>(json_integer(saved, "commits").value_or(0)),
                      .is_range_cut = json_flag(saved, "cut")};
  for (const Json& suspect : json_list(saved, "suspects")) {
    look_up.suspects.push_back(commit_from_json(suspect));
  }
  for (const Json& suspect : json_list(saved, "by_file")) {
    look_up.suspects_by_file[json_text(suspect, "file")].push_back(commit_from_json(suspect));
  }
  for (const Json& file : json_list(saved, "files")) {
    look_up.files[json_text(file, "guess")] = {json_text(file, "path"), parse_runner(json_text(file, "runner"))};
  }
  return look_up;
}

void SavedLeads::set_look_up(AlertId alert, const AlertLookUp& look_up) {
  Json saved{{"asked", look_up.asked},
             {"unknown_at", look_up.unknown_at},
             {"commits", look_up.commits_in_range},
             {"cut", look_up.is_range_cut}};
  for (const Commit& suspect : look_up.suspects) {
    saved["suspects"].push_back(commit_to_json(suspect));
  }
  for (const auto& [file, suspects] : look_up.suspects_by_file) {
    for (const Commit& suspect : suspects) {
      saved["by_file"].emplace_back(commit_to_json(suspect))["file"] = file;
    }
  }
  for (const auto& [guess, file] : look_up.files) {
    saved["files"].push_back({{"guess", guess}, {"path", file.path}, {"runner", to_string(file.runner)}});
  }
  state_.put(key_of_lead("alert", alert), dump_json(saved));
}

std::optional<Culprit> SavedLeads::culprit_of(AlertId alert) const {
  const Json saved = parse_json_or_null(state_.get(key_of_lead("culprit", alert)).value_or(""));
  const std::optional<double> confidence = json_number(saved, "confidence");
  return confidence ? std::optional(Culprit{commit_from_json(saved), *confidence}) : std::nullopt;
}

void SavedLeads::set_culprit(AlertId alert, const Culprit& culprit) {
  state_.put(key_of_lead("culprit", alert), dump_json(culprit_to_json(culprit)));
}

}  // namespace regressbot::daemon
