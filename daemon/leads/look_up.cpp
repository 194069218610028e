#include "daemon/leads/look_up.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/log.h"
#include "core/model/commit_range.h"
#include "core/runners/test_names.h"
#include "core/secret.h"
#include "core/text.h"
#include "core/utf8.h"
#include "daemon/leads/saved_leads.h"
#include "forge/code/code_owners.h"
#include "forge/code/file_index.h"
#include "forge/code/suspects.h"
#include "notifiers/destinations.h"
#include "store/alerts.h"
#include "store/delivery_log.h"
#include "store/outbox.h"
#include "store/runs.h"

namespace regressbot::daemon {
namespace {

constexpr size_t most_findings_looked_up = 5000;
constexpr size_t most_findings_as_clues = 20;
constexpr size_t most_suspects = 20;
constexpr size_t longest_commit_text = 200;

bool uses_owners(const config::Config& config) {
  return std::ranges::any_of(config.notifiers, [](const config::Notifier& notifier) {
    return notifier.table.has("owners") || notifier.table.has("assign_owners");
  });
}

// Both are known and differ.
std::optional<std::pair<std::string, std::string>> ends_of_range(const Alert& alert) {
  const std::optional<CommitRange> range = commit_range_of(alert);
  if (!range || range->good_commit().empty() || range->first_bad->commit.empty() || range->is_same_commit()) {
    return std::nullopt;
  }
  return std::pair(range->good_commit(), range->first_bad->commit);
}

std::string digest_of_question(const Alert& alert) {
  const auto [good, bad] = ends_of_range(alert).value_or(std::pair("", ""));
  return fmt::format("{:x}", stable_hash(fmt::format("{} {} {}", good, bad, alert.findings.size())));
}

class SourceLookUp {
 public:
  SourceLookUp(const config::Config& config, const config::Source& source, store::Database& database,
               forge::CodeHost& host, TimePoint now)
      : config_(config), source_(source), database_(database), host_(host), now_(now), saved_(database, source.name) {}

  void run() {
    const std::vector<store::StoredRun> newest = store::Runs(database_, source_.name).newest(1);
    revision_ = newest.empty() ? "" : newest.front().info.commit;
    // An API's rate limit is not spent on a source without commits, unless its owners are needed.
    if (revision_.empty() && source_.checkout.empty() && !uses_owners(config_)) {
      return;
    }
    std::vector<Alert> alerts =
        store::Alerts(database_).list({.source = source_.name, .most_findings = most_findings_looked_up});
    std::erase_if(alerts,
                  [&](const Alert& alert) { return saved_.look_up_of(alert.id).asked == digest_of_question(alert); });
    if (alerts.empty() && (saved_.code_owners() || !uses_owners(config_))) {
      return;
    }
    try {
      read_code_owners();
    } catch (const forge::UnknownRevision&) {
      revision_.clear();
      read_code_owners();
    }
    for (const Alert& alert : alerts) {
      AlertLookUp look_up{.asked = digest_of_question(alert)};
      find_suspects(alert, find_files(alert, look_up), look_up);
      save(alert.id, look_up);
    }
  }

 private:
  void read_code_owners() {
    std::optional<std::string> text;
    for (const char* path : forge::code_owners_paths) {
      text = text ? text : host_.read_file(revision_, path);
    }
    if (const std::string decoded = decode_text(text.value_or("")); saved_.code_owners() != decoded) {
      saved_.set_code_owners(decoded);
    }
  }

  forge::Clues find_files(const Alert& alert, AlertLookUp& look_up) {
    if (!files_) {
      files_.emplace(host_.list_files(revision_));
    }
    forge::Clues clues;
    std::map<std::string, std::string> paths;
    for (const Finding& finding : alert.findings) {
      const std::vector<std::string> guesses = file_guesses(finding);
      const auto [entry, is_new] = paths.try_emplace(guesses.empty() ? "" : guesses.front());
      if (is_new && !(entry->second = files_->find(guesses)).empty()) {
        look_up.files[entry->first] = {entry->second, files_->runner_of(entry->second)};
      }
      if (static_cast<size_t>(&finding - alert.findings.data()) < most_findings_as_clues) {
        add_distinct(clues.test_files, std::array{entry->second.empty() ? likely_file(finding) : entry->second});
        clues.errors += finding.evidence.error + "\n";
      }
    }
    std::erase(clues.test_files, "");
    return clues;
  }

  const forge::CommitLog& log_of(const std::pair<std::string, std::string>& ends) {
    if (!logs_.contains(ends)) {
      try {
        logs_[ends] = host_.log(ends.first, ends.second);
        forge::find_pull_requests(logs_[ends].commits);
      } catch (const forge::UnknownRevision& error) {
        logging::warning("{}: no suspects are named: {}", source_.name, error.what());
      }
    }
    return logs_[ends];
  }

  void find_suspects(const Alert& alert, const forge::Clues& clues, AlertLookUp& look_up) {
    const auto ends = ends_of_range(alert);
    if (!ends) {
      return;
    }
    const forge::CommitLog& log = log_of(*ends);
    look_up.suspects = forge::rank_suspects(log.commits, clues);
    look_up.commits_in_range = look_up.suspects.size();
    look_up.is_range_cut = log.is_cut;
    look_up.suspects.resize(std::min(look_up.suspects.size(), most_suspects));
    for (Commit& suspect : look_up.suspects) {
      if (suspect.pull_request == 0 && &suspect == look_up.suspects.data()) {
        if (!pull_requests_.contains(suspect.id)) {
          pull_requests_[suspect.id] = host_.pull_request_of(suspect.id);
        }
        suspect.pull_request = pull_requests_[suspect.id];
      }
      suspect.subject = shorten(redact(suspect.subject), longest_commit_text);
      suspect.author = shorten(suspect.author, longest_commit_text);
      forge::add_links(suspect, notifiers::repository_for(config_, source_.name));
    }
  }

  // If the alert has gone out without this, its issues are edited, and the teams that it now belongs to are told.
  void save(AlertId alert, const AlertLookUp& look_up) {
    store::Transaction transaction(database_, store::Lock::source(source_.name));
    const bool was_looked_up = !saved_.look_up_of(alert).asked.empty();
    saved_.set_look_up(alert, look_up);
    const auto was_told = [&](const config::Notifier& notifier) {
      return store::DeliveryLog(database_, notifier.name).told(alert).has_value();
    };
    store::Outbox outbox(database_);
    for (const config::Notifier& notifier : config_.notifiers) {
      store::Event event{.destination = notifier.name,
                         .source = source_.name,
                         .changes = {{alert, Change::updated}},
                         .created_at = now_};
      if (!was_looked_up && was_told(notifier) && notifier.type == "github" && !look_up.suspects.empty()) {
        event.type = EventType::refresh;
        outbox.add(event);
      } else if (notifier.table.has("owners") && !was_told(notifier) && !has_waiting_news(notifier.name, alert)) {
        outbox.add(event);
      }
    }
    transaction.commit();
  }

  bool has_waiting_news(const std::string& destination, AlertId alert) const {
    return std::ranges::any_of(store::Outbox(database_).waiting(destination), [&](const store::Event& event) {
      return event.type == EventType::summary || std::ranges::count(event.changes, alert, &AlertChange::alert) > 0;
    });
  }

  const config::Config& config_;
  const config::Source& source_;
  store::Database& database_;
  forge::CodeHost& host_;
  TimePoint now_;
  SavedLeads saved_;
  std::string revision_;
  std::optional<forge::FileIndex> files_;
  std::map<std::pair<std::string, std::string>, forge::CommitLog> logs_;
  std::map<std::string, int64_t> pull_requests_;
};

}  // namespace

void look_up_leads(const config::Config& config, const config::Source& source, store::Database& database,
                   forge::CodeHost& host, TimePoint now) {
  SourceLookUp(config, source, database, host, now).run();
}

}  // namespace regressbot::daemon
