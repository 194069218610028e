// The `gitlab` source: the test reports of a branch's pipelines.

#include <fmt/core.h>

#include "core/json.h"
#include "core/url.h"
#include "fetchers/ci/builds.h"
#include "fetchers/polling.h"
#include "fetchers/source_types.h"
#include "fetchers/web/client.h"

namespace regressbot::fetchers {
namespace {

// GitLab caches a pipeline's report this long, so an earlier read could give one from while it ran.
constexpr Duration report_cache_time = std::chrono::minutes(2);

// An empty report of a pipeline older than this may only mean that its artifacts expired.
constexpr Duration shortest_artifact_life = std::chrono::hours(24);

std::string gitlab_project_url(const config::Table& table) {
  const std::string project = table.has("project") && !table.is_text("project")
                                  ? std::to_string(*table.integer("project", 1))
                                  : table.require(&config::Table::text, "project");
  const std::string api = read_base_url(table, "api", read_base_url(table, "url", "https://gitlab.com") + "/api/v4");
  return fmt::format("{}/projects/{}", api, percent_encode(percent_decode(project)));
}

RemoteSite gitlab_site(const config::Table& table, const Limits& limits) {
  RemoteSite site = read_site(table, limits, {.advice = "check `project`, and give a `token` with the scope read_api"});
  if (const std::optional<Secret> token = table.secret("token")) {
    site.headers.emplace_back("PRIVATE-TOKEN", token->reveal());
  }
  return site;
}

Build build_of_pipeline(const Json& pipeline) {
  const std::string id = std::to_string(json_integer(pipeline, "id").value_or(0));
  const std::string status = json_text(pipeline, "status");
  // A pipeline that waits for a person or a timer may never go on, so it is read now, and amended if it does.
  const bool is_paused = status == "manual" || status == "scheduled";
  return {.key = id,
          .version = json_text(pipeline, "updated_at"),
          .is_running = status != "success" && status != "failed" && !is_paused,
          .is_ignored = status == "canceled" || status == "skipped",
          .failure = status == "failed" ? "the pipeline failed" : "",
          .run = {.id = id,
                  .time = parse_time(json_text(pipeline, "created_at")),
                  .commit = json_text(pipeline, "sha"),
                  .branch = json_text(pipeline, "ref"),
                  .url = without_credentials(json_text(pipeline, "web_url")),
                  .selective = is_paused}};
}

class GitLabFetcher final : public BuildFetcher {
 public:
  GitLabFetcher(const config::Source& source, const FetchEnv& env)
      : BuildFetcher(source, without_credentials(gitlab_project_url(source.table))),
        project_(gitlab_project_url(source.table)),
        branch_(source.branch),
        trigger_(source.table.text("trigger").value_or("")),
        delay_(source.table.duration("delay").value_or(report_cache_time)),
        limits_(env.limits),
        clock_(env.clock),
        web_(env, gitlab_site(source.table, env.limits), project_) {}

 private:
  BuildPage list_builds(const std::string& page, const std::stop_token& stop) override {
    if (branch_.empty()) {
      branch_ = json_text(web_.get_json(project_, stop), "default_branch");
    }
    if (branch_.empty()) {
      throw InputError(fmt::format("{}: does not tell its default branch; set `branch`", name_of_url(project_)));
    }
    const std::string url = fmt::format("{}/pipelines?ref={}&per_page=100&page={}{}", project_, percent_encode(branch_),
                                        page.empty() ? "1" : percent_encode(page),
                                        trigger_.empty() ? "" : "&source=" + percent_encode(trigger_));
    const HttpReply reply = web_.get(url, stop).reply;
    const Json pipelines = parse_reply(reply.body, url);
    if (!pipelines.is_array()) {
      throw UnavailableError(fmt::format("{}: the reply is not a list of pipelines", name_of_url(url)));
    }
    BuildPage builds{.next = reply.header("X-Next-Page")};
    for (const Json& pipeline : pipelines) {
      builds.builds.push_back(build_of_pipeline(pipeline));
    }
    return builds;
  }

  Readiness read_build(Build& build, const std::stop_token& stop) override {
    const Duration age = clock_.now() - parse_time(build.version).value_or(TimePoint());
    if (std::chrono::abs(age) < delay_) {
      return Readiness::not_yet;
    }
    const std::string url = fmt::format("{}/pipelines/{}/test_report", project_, build.key);
    const std::optional<std::string> body = web_.get_if_there(url, stop);
    if (!body || fingerprint(*body) == build.memo) {
      return Readiness::nothing;  // deleted, or a job without tests was run again
    }
    build.memo = fingerprint(*body);
    build.run.report = formats::read_report(*body, {.name = name_of_url(url), .format = "gitlab", .limits = limits_});
    return !has_results(build.run.report) && age > shortest_artifact_life ? Readiness::nothing : Readiness::ready;
  }

  std::string project_;
  std::string branch_;
  std::string trigger_;
  Duration delay_;
  Limits limits_;
  const Clock& clock_;
  WebClient web_;
};

}  // namespace

SourceType gitlab_source() {
  return {"gitlab", with_site_keys({"url", "project", "token", "trigger", "delay", "api", "history"}),
          make_a<GitLabFetcher>};
}

}  // namespace regressbot::fetchers
