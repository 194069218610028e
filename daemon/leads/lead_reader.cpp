#include "daemon/leads/lead_reader.h"

#include <algorithm>

#include "core/runners/test_names.h"
#include "core/text.h"
#include "daemon/leads/code_hosts.h"
#include "daemon/leads/saved_leads.h"

namespace regressbot::daemon {
namespace {

void use_found_file(Finding& finding, const std::map<std::string, FoundFile>& files) {
  const std::vector<std::string> guesses = files.empty() ? std::vector<std::string>() : file_guesses(finding);
  if (const auto found = guesses.empty() ? files.end() : files.find(guesses.front()); found != files.end()) {
    Evidence& evidence = finding.evidence;
    evidence.file = found->second.path;
    evidence.runner = evidence.runner == Runner::unknown ? found->second.runner : evidence.runner;
  }
}

}  // namespace

LeadReader::SourceOwners& LeadReader::owners_of_source(const std::string& source) {
  const auto [entry, is_new] = owners_.try_emplace(source);
  if (const std::optional<std::string> text = is_new ? SavedLeads(database_, source).code_owners() : std::nullopt) {
    entry->second.file.emplace(*text);
  }
  return entry->second;
}

void LeadReader::add_leads(Alert& alert) {
  const auto source = std::ranges::find(config_.sources, alert.source, &config::Source::name);
  const bool is_configured = source != config_.sources.end();
  const SavedLeads saved(database_, alert.source);
  AlertLookUp look_up = saved.look_up_of(alert.id);
  SourceOwners& known = owners_of_source(alert.source);
  alert.leads = {.are_owners_unknown = !known.file && is_configured && has_code_host(config_, *source),
                 .suspects = std::move(look_up.suspects),
                 .suspects_by_file = std::move(look_up.suspects_by_file),
                 .commits_in_range = look_up.commits_in_range,
                 .is_range_cut = look_up.is_range_cut,
                 .culprit = saved.culprit_of(alert.id),
                 .reproduce = is_configured ? source->reproduce : ""};
  for (Finding& finding : alert.findings) {
    use_found_file(finding, look_up.files);
    finding.owners = config_.rules.settings_for(alert.source, finding.subject).owners;
    if (finding.owners.empty() && known.file) {
      const auto [entry, is_new] = known.by_path.try_emplace(likely_file(finding));
      if (is_new) {
        entry->second = known.file->owners_of(entry->first);
      }
      finding.owners = entry->second;
    }
    add_distinct(alert.leads.owners, finding.owners);
  }
}

void LeadReader::add_leads(std::span<Alert> alerts) {
  for (Alert& alert : alerts) {
    add_leads(alert);
  }
}

}  // namespace regressbot::daemon
