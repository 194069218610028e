#include "daemon/judge/gate/quarantine.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/json.h"
#include "core/model/alert_json.h"
#include "core/text.h"
#include "core/utf8.h"
#include "daemon/judge/source_view.h"
#include "store/branch_runs.h"
#include "store/quarantine.h"

namespace regressbot::daemon {
namespace {

// A stay that has ended is shown, and remembered, for this long.
constexpr Duration ended_stays_shown = std::chrono::days(90);
constexpr Duration longest_quarantine = std::chrono::days(3650);

std::optional<TimePoint> end_of_stay(const std::string& length, std::string_view prefix, TimePoint now) {
  if (length == "forever") {
    return std::nullopt;
  }
  const double seconds = parse_seconds(length.empty() ? usual_quarantine_length : length).value_or(0);
  if (seconds < 1 || seconds > to_seconds(longest_quarantine)) {
    throw InputError(fmt::format(
        "{}for: '{}' is not a time from a second to ten years, such as 12h or 7d, or 'forever'", prefix, length));
  }
  return now + from_seconds(seconds);
}

std::string as_stored_reason(const std::string& reason) { return redact(printable(trim(reason))); }

// A target that lists its tests is in quarantine as those.
void list_added_tests(SourceView& view, const rules::Quarantine& quarantine, std::vector<QuarantinedTest>& rows) {
  const Catalog& catalog = view.catalog();
  IdMap<bool> is_parent;
  for (const TestId id : catalog.ids()) {
    is_parent[catalog.parent_of(id) == no_test ? id : catalog.parent_of(id)] = true;
  }
  for (const TestId id : catalog.ids()) {
    if (is_parent[id]) {
      continue;
    }
    Subject subject = catalog.subject_of(id);
    if (const QuarantineEntry* entry = quarantine.added_for(subject); entry != nullptr && view.summary(id).is_current) {
      rows.push_back({std::move(subject), id, entry});
    }
  }
}

}  // namespace

rules::Quarantine load_quarantine(store::Database& database, const std::string& source, TimePoint now) {
  return {source, store::QuarantineEntries(database, source).since(now - ended_stays_shown), now};
}

void save_quarantine(store::Database& database, const std::string& source, rules::Quarantine& quarantine) {
  for (QuarantineEntry* entry : quarantine.take_changes()) {
    store::QuarantineEntries(database, source).save(*entry);
    if (entry->left_at && entry->is_automatic()) {
      store::BranchRuns(database, source).forget_flakes_of(entry->subject);  // to come back it must flake anew
    }
  }
}

rules::Quarantine quarantine_as_configured(const config::Config& config, store::Database& database,
                                           const std::string& source, TimePoint now) {
  std::vector<QuarantineEntry> entries = store::QuarantineEntries(database, source).since(now - ended_stays_shown);
  if (!config.quarantines_flakes) {
    std::erase_if(entries, std::mem_fn(&QuarantineEntry::is_automatic));
  }
  return {source, std::move(entries), now};
}

std::vector<QuarantinedTest> list_quarantine(const config::Config& config, const config::Source& source,
                                             store::Database& database, const rules::Quarantine& quarantine) {
  const auto is_added = [&](const QuarantineEntry& entry) {
    return !entry.is_automatic() && entry.is_in_force(quarantine.now());
  };
  SourceView view(config, source, database);
  std::vector<QuarantinedTest> rows;
  if (std::ranges::any_of(quarantine.entries(), is_added)) {
    list_added_tests(view, quarantine, rows);
  }
  for (const QuarantineEntry* flaky : quarantine.flaky_tests()) {
    const TestId id = view.catalog().find(flaky->subject);
    if (const QuarantineEntry* added = quarantine.added_for(flaky->subject); added == nullptr || id == no_test) {
      rows.push_back({flaky->subject, id, added != nullptr ? added : flaky});
    }
  }
  for (const QuarantineEntry& entry : quarantine.entries()) {
    const auto is_of_it = [&](const QuarantinedTest& row) { return entry.covers(row.subject); };
    if (is_added(entry) && entry.exceptions.empty() && std::ranges::none_of(rows, is_of_it)) {
      rows.insert(rows.begin(), {.subject = {.test = entry.glob}, .entry = &entry});
    }
  }
  return rows;
}

Json quarantined_test_to_json(const QuarantinedTest& test) {
  const QuarantineEntry& entry = *test.entry;
  Json json{{"source", entry.source}};
  json.update(subject_to_json(test.subject));
  json["by"] = entry.by;
  json["reason"] = entry.reason;
  json["since"] = format_time(entry.since);
  json["until"] = entry.until ? Json(format_time(*entry.until)) : Json();
  json["glob"] = json_or_null(entry.glob);
  json["clean_runs"] = entry.is_automatic() ? Json(entry.clean_runs) : Json();
  json["clean_runs_needed"] = entry.is_automatic() ? Json(entry.clean_runs_needed) : Json();
  return json;
}

Json latest_stay_to_json(const rules::Quarantine& quarantine, const Subject& test) {
  const QuarantineEntry* entry = quarantine.latest_for(test);
  if (entry == nullptr) {
    return nullptr;
  }
  return {{"in_force", entry->is_in_force(quarantine.now())},
          {"by", entry->by},
          {"text", describe_quarantine(*entry, quarantine.now())}};
}

QuarantineEntry add_to_quarantine(store::Database& database, const config::Source& source,
                                  const QuarantineRequest& request, std::string_view prefix, TimePoint now) {
  QuarantineEntry wanted{.source = source.name,
                         .by = request.by,
                         .reason = as_stored_reason(request.reason),
                         .since = now,
                         .until = end_of_stay(request.length, prefix, now),
                         .glob = redact(request.glob)};
  if (wanted.glob.empty()) {
    throw InputError("name the tests by a glob, such as 'Cart.*'");
  }
  if (wanted.reason.empty()) {
    throw InputError(fmt::format("{}reason: is empty; say why, for whoever wonders", prefix));
  }
  store::Transaction transaction(database, store::Lock::source(source.name));
  store::QuarantineEntries stored(database, source.name);
  for (const QuarantineEntry& entry : stored.since(now)) {
    wanted.id = entry.glob == wanted.glob && entry.is_in_force(now) ? entry.id : wanted.id;
  }
  stored.save(wanted);
  transaction.commit();
  return wanted;
}

size_t remove_from_quarantine(const config::Config& config, store::Database& database, const config::Source& source,
                              const QuarantineRequest& request, TimePoint now) {
  store::Transaction transaction(database, store::Lock::source(source.name));
  rules::Quarantine quarantine = quarantine_as_configured(config, database, source.name, now);
  const std::string reason = as_stored_reason(request.reason);
  std::vector<QuarantinedTest> leaving = list_quarantine(config, source, database, quarantine);
  std::erase_if(leaving, [&](const QuarantinedTest& row) {
    return row.entry->glob != request.glob && !glob_fits_subject(request.glob, row.subject);
  });
  std::optional<QuarantineEntry> part_of_a_glob;
  size_t entries_ended = 0;
  for (const QuarantineEntry& entry : quarantine.entries()) {
    if (!entry.is_in_force(now)) {
      continue;
    }
    const auto is_of_it = [&](const QuarantinedTest& row) { return entry.covers(row.subject); };
    if (entry.is_automatic() ? glob_fits_subject(request.glob, entry.subject)
                             : entry.glob == request.glob || glob_matches(request.glob, entry.glob)) {
      quarantine.end(entry, request.by, reason, now);
      ++entries_ended;
    } else if (!entry.is_automatic() && std::ranges::any_of(leaving, is_of_it)) {
      quarantine.change(entry).exceptions.insert(request.glob);
      part_of_a_glob = {.by = entry.by, .reason = entry.reason, .since = entry.since, .glob = request.glob};
    }
  }
  if (part_of_a_glob) {
    quarantine.end(quarantine.add(*part_of_a_glob), request.by, reason, now);  // so that who did it is on record
  } else if (entries_ended == 0) {
    throw InputError(fmt::format("no test in the quarantine of {} fits '{}'; `regressbot quarantine list` shows them",
                                 source.name, request.glob));
  }
  save_quarantine(database, source.name, quarantine);
  transaction.commit();
  return leaving.size();
}

}  // namespace regressbot::daemon
