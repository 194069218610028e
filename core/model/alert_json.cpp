#include "core/model/alert_json.h"

#include "core/json.h"
#include "core/runners/reproduce.h"

namespace regressbot {
namespace {

Json json_of(const Evidence& evidence) {
  Json json = Json::object();
  const auto put = [&](const char* key, Json value) {
    if (!value.is_null()) {
      json[key] = std::move(value);
    }
  };
  put("headline", json_or_null(evidence.headline));
  put("reason", json_or_null(evidence.reason));
  put("note", json_or_null(evidence.note));
  put("accepted_by", json_or_null(evidence.accepted_by));
  put("error", json_or_null(evidence.error));
  put("url", json_or_null(evidence.url));
  put("renamed_to", json_or_null(evidence.renamed_to));
  put("recent", json_or_null(evidence.recent));
  put("recent_seconds", evidence.recent_seconds.empty() ? Json() : Json(evidence.recent_seconds));
  put("before_seconds", json_or_null(evidence.before_seconds));
  put("after_seconds", json_or_null(evidence.after_seconds));
  put("budget_seconds", json_or_null(evidence.budget_seconds));
  return json;
}

Json json_of(const Finding& finding, const Leads& leads) {
  const auto id_of = [](const RunRef& run) { return run ? Json(run->id) : Json(); };
  const auto commit_of = [](const RunRef& run) { return run ? json_or_null(run->commit) : Json(); };
  Json json = subject_to_json(finding.subject);
  json["file"] = json_or_null(finding.evidence.file);
  json["line"] = json_or_null(finding.evidence.line);
  json["reproduce"] = json_or_null(reproduce_command(finding, leads.reproduce));
  json["last_good_run"] = id_of(finding.last_good_run);
  json["last_good_commit"] = commit_of(finding.last_good_run);
  json["first_run"] = id_of(finding.first_run);
  json["first_commit"] = commit_of(finding.first_run);
  json["raised_run"] = id_of(finding.raised_run);
  json["resolved_run"] = id_of(finding.resolved_run);
  json["resolution"] = finding.is_open() ? Json() : Json(to_string(finding.resolution));
  json["evidence"] = json_of(finding.evidence);
  return json;
}

}  // namespace

Json subject_to_json(const Subject& subject) {
  Json json;
  json["variant"] = json_or_null(subject.variant);
  json["target"] = json_or_null(subject.target);
  json["test"] = json_or_null(subject.test);
  return json;
}

Json commit_to_json(const Commit& commit) {
  return {{"commit", commit.id},
          {"author", commit.author},
          {"subject", commit.subject},
          {"url", json_or_null(commit.url)},
          {"pull_request", commit.pull_request == 0 ? Json() : Json(commit.pull_request)},
          {"pull_request_url", json_or_null(commit.pull_request_url)},
          {"reason", json_or_null(commit.reason)}};
}

Commit commit_from_json(const Json& json) {
  return {.id = json_text(json, "commit"),
          .author = json_text(json, "author"),
          .subject = json_text(json, "subject"),
          .url = json_text(json, "url"),
          .pull_request = json_integer(json, "pull_request").value_or(0),
          .pull_request_url = json_text(json, "pull_request_url"),
          .reason = json_text(json, "reason")};
}

Json culprit_to_json(const Culprit& culprit) {
  Json json = commit_to_json(culprit.commit);
  json["confidence"] = culprit.confidence;
  return json;
}

std::string alert_to_json(const Alert& alert) {
  Json head;
  head["id"] = static_cast<int64_t>(alert.id);
  head["source"] = alert.source;
  head["kind"] = to_string(alert.kind);
  head["state"] = alert.is_open() ? "open" : "resolved";
  head["title"] = alert.title;
  head["cost"] = alert.cost;
  head["opened_at"] = format_time(alert.opened_at);
  head["resolved_at"] = alert.resolved_at ? Json(format_time(*alert.resolved_at)) : Json();
  head["owners"] = alert.leads.owners;
  head["suspects"] = Json::array();
  for (const Commit& suspect : alert.leads.suspects) {
    head["suspects"].push_back(commit_to_json(suspect));
  }
  head["culprit"] = alert.leads.culprit ? culprit_to_json(*alert.leads.culprit) : Json();
  // One finding at a time, as a JSON tree of a million findings would take gigabytes.
  std::string text = dump_json(head);
  text.pop_back();
  text += R"(,"findings":[)";
  for (const Finding& finding : alert.findings) {
    text.append(&finding == alert.findings.data() ? "\n  " : ",\n  ").append(dump_json(json_of(finding, alert.leads)));
  }
  return text + "]}";
}

std::string alerts_to_json(std::span<const Alert> alerts) {
  std::string text = "[";
  for (const Alert& alert : alerts) {
    text.append(&alert == alerts.data() ? "" : ",\n ").append(alert_to_json(alert));
  }
  return text + "]";
}

std::string evidence_to_json(const Evidence& evidence) {
  Json json = json_of(evidence);
  if (!evidence.file.empty()) {
    json["file"] = evidence.file;
    json["line"] = json_or_null(evidence.line);
  }
  if (evidence.runner != Runner::unknown) {
    json["runner"] = to_string(evidence.runner);
  }
  if (evidence.settings_digest != 0) {
    json["settings"] = evidence.settings_digest;
  }
  return dump_json(json);
}

Evidence evidence_from_json(std::string_view text) {
  const Json json = parse_json_or_null(text);
  Evidence evidence{.headline = json_text(json, "headline"),
                    .reason = json_text(json, "reason"),
                    .note = json_text(json, "note"),
                    .accepted_by = json_text(json, "accepted_by"),
                    .error = json_text(json, "error"),
                    .url = json_text(json, "url"),
                    .file = json_text(json, "file"),
                    .line = json_number(json, "line"),
                    .runner = parse_runner(json_text(json, "runner")),
                    .renamed_to = json_text(json, "renamed_to"),
                    .recent = json_text(json, "recent"),
                    .before_seconds = json_number(json, "before_seconds"),
                    .after_seconds = json_number(json, "after_seconds"),
                    .budget_seconds = json_number(json, "budget_seconds"),
                    .settings_digest = static_cast<uint32_t>(json_number(json, "settings").value_or(0))};
  for (const Json& seconds : json_list(json, "recent_seconds")) {
    evidence.recent_seconds.push_back(seconds.is_number() ? seconds.get<double>() : 0);
  }
  return evidence;
}

}  // namespace regressbot
