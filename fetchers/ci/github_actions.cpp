// The `github-actions` source: the reports among the artifacts of a branch's workflow runs.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "fetchers/ci/artifacts.h"
#include "fetchers/ci/builds.h"
#include "fetchers/polling.h"
#include "fetchers/source_types.h"
#include "fetchers/web/client.h"
#include "forge/github/client.h"
#include "forge/github/paging.h"

namespace regressbot::fetchers {
namespace {

// A failed run older than this that lists no artifacts may have had some: they can be kept for as little as a day.
constexpr Duration shortest_retention = std::chrono::hours(24);

struct ListedArtifact {
  int64_t id = 0;
  std::string name;
  bool expired = false;
};

std::string github_runs_url(const config::Table& table) {
  const std::string workflow = table.text("workflow").value_or("");
  const std::string file = percent_encode(workflow.substr(workflow.rfind('/') + 1));
  return forge::GithubRepository(table).url(file.empty() ? "/actions/runs" : "/actions/workflows/" + file + "/runs");
}

RemoteSite github_site(const config::Table& table, const Limits& limits) {
  return read_site(table, limits, {.advice = "check `repo` and `workflow`, and give a `token` that may read Actions"});
}

// A re-run uploads under the same name again. Its results are further tries of those in the earlier upload.
void mark_as_retries(Report& report, std::set<std::pair<std::string, std::string>>& tried) {
  for (Target& target : report.targets) {
    for (Case& record : target.cases) {
      record.retry = record.retry || tried.contains({target.name, record.name});
    }
  }
  for (const Target& target : report.targets) {
    for (const Case& record : target.cases) {
      tried.emplace(target.name, record.name);
    }
  }
}

class GitHubActionsFetcher final : public BuildFetcher {
 public:
  GitHubActionsFetcher(const config::Source& source, const FetchEnv& env)
      : BuildFetcher(source, without_credentials(github_runs_url(source.table))),
        github_(source.table),
        github_http_(github_, env.http, env.clock),
        repository_(github_.repository().url()),
        runs_(github_runs_url(source.table)),
        is_one_workflow_(source.table.has("workflow")),
        branch_(source.branch),
        events_(source.table.has("events") ? source.table.texts("events")
                                           : std::vector<std::string>{"push", "schedule", "workflow_dispatch"}),
        artifacts_(source.table, env.limits,
                   {"*test*", "*unit*", "*result*", "*report*", "*ctrf*", "*trx*", "*bench*", "*.xml"}),
        clock_(env.clock),
        web_({github_http_, env.clock, env.limits, env.wait_for_room}, github_site(source.table, env.limits),
             repository_) {}

 private:
  BuildPage list_builds(const std::string& page, const std::stop_token& stop) override {
    if (!page.empty()) {
      return page_of(web_.get(page, stop));
    }
    if (branch_.empty()) {
      branch_ = json_text(web_.get_json(repository_, stop), "default_branch");
    }
    if (branch_.empty()) {
      throw InputError(fmt::format("{}: does not tell its default branch; set `branch`", name_of_url(repository_)));
    }
    const std::string url = forge::first_github_page(fmt::format("{}?branch={}", runs_, percent_encode(branch_)));
    // A 304 does not count against the rate limit.
    const Fetched fetched = web_.get(url, stop, etag_.empty() ? HttpHeaders{} : HttpHeaders{{"If-None-Match", etag_}});
    if (fetched.reply.status != 304) {
      first_page_ = page_of(fetched);
      etag_ = fetched.reply.header("ETag");
    }
    return first_page_;
  }

  BuildPage page_of(const Fetched& fetched) const {
    const Json reply = parse_reply(fetched.reply.body, fetched.url);
    BuildPage builds{.next = next_page_link(fetched.reply).value_or("")};
    for (const Json& run : json_list(reply, "workflow_runs")) {
      builds.builds.push_back(build_of(run));
    }
    return builds;
  }

  // The filter by branch also lets in pull requests from a fork's branch of the same name.
  bool is_ours(const Json& run) const {
    const std::optional<int64_t> origin = json_integer(json_at(run, "head_repository"), "id");
    return origin && origin == json_integer(json_at(run, "repository"), "id") &&
           json_text(run, "head_branch") == branch_ && std::ranges::count(events_, json_text(run, "event")) > 0;
  }

  Build build_of(const Json& run) const {
    const std::string id = std::to_string(json_integer(run, "id").value_or(0));
    const std::string conclusion = json_text(run, "conclusion");
    const bool is_running = json_text(run, "status") != "completed";
    const bool failed = conclusion == "failure" || conclusion == "timed_out" || conclusion == "startup_failure";
    return {.key = id,
            .version = json_text(run, "run_attempt"),
            .is_running = is_running,
            .is_ignored = !is_ours(run) || (!is_running && !failed && conclusion != "success"),
            .failure = failed ? "the workflow run ended in " + conclusion : "",
            .run = {.id = id,
                    .time = parse_time(json_text(run, "created_at")),
                    .commit = json_text(run, "head_sha"),
                    .branch = branch_,
                    .url = without_credentials(json_text(run, "html_url")),
                    .selective = !is_one_workflow_}};
  }

  // Oldest first.
  std::vector<ListedArtifact> list_artifacts(const Build& build, const std::stop_token& stop) const {
    const auto get_page = [&](const std::string& url, Json& items) {
      const HttpReply reply = web_.get(url, stop).reply;
      items = json_list(parse_reply(reply.body, url), "artifacts");
      return next_page_link(reply);
    };
    const std::string list_url = fmt::format("{}/actions/runs/{}/artifacts", repository_, build.key);
    std::vector<ListedArtifact> artifacts;
    forge::for_each_github_item(list_url, get_page, [&](const Json& each) {
      if (artifacts_.is_wanted(json_text(each, "name"))) {
        artifacts.push_back(
            {json_integer(each, "id").value_or(0), json_text(each, "name"), json_flag(each, "expired")});
      }
    });
    std::ranges::sort(artifacts, {}, &ListedArtifact::id);
    return artifacts;
  }

  // Marks as expired those that are no longer there.
  Downloads download(std::vector<ListedArtifact>& artifacts, const std::stop_token& stop) const {
    Downloads zips = web_.new_downloads();
    for (ListedArtifact& artifact : artifacts) {
      const std::string url = fmt::format("{}/actions/artifacts/{}/zip", repository_, artifact.id);
      const std::optional<std::string> bytes = artifact.expired ? std::nullopt : web_.get_if_there(url, stop);
      artifact.expired = !bytes;
      if (bytes) {
        zips.add(*bytes);
      }
    }
    return zips;
  }

  // Artifacts do not say which attempt made them, so the memo holds the newest id that was read.
  Readiness read_build(Build& build, const std::stop_token& stop) override {
    const int64_t newest_read = parse_integer(build.memo).value_or(0);
    const std::vector<ListedArtifact> listed = list_artifacts(build, stop);
    std::map<std::string, std::set<std::pair<std::string, std::string>>> tried;
    Report& whole = build.run.report;
    std::vector<ListedArtifact> unread = listed;
    std::erase_if(unread, [&](const ListedArtifact& artifact) { return artifact.id <= newest_read; });
    Downloads zips = download(unread, stop);
    for (const ListedArtifact& artifact : unread) {
      Report report = artifact.expired ? Report{.complete = false} : artifacts_.read(artifact.name, zips.take(stop));
      if (std::ranges::count(listed, artifact.name, &ListedArtifact::name) > 1) {
        mark_as_retries(report, tried[artifact.name]);
      }
      append_report(whole, std::move(report));
      build.memo = std::to_string(artifact.id);
    }
    artifacts_.check_whole(build.run);
    const bool is_old = build.run.time && clock_.now() - *build.run.time > shortest_retention;
    const bool has_expired = std::ranges::any_of(unread, &ListedArtifact::expired);
    const bool may_have_none = has_expired || !is_one_workflow_ || (is_old && !build.failure.empty());
    return !has_results(whole) && may_have_none ? Readiness::nothing : Readiness::ready;
  }

  forge::GithubClient github_;
  forge::GithubHttp github_http_;
  std::string repository_;
  std::string runs_;
  bool is_one_workflow_;
  std::string branch_;
  std::vector<std::string> events_;
  Artifacts artifacts_;
  const Clock& clock_;
  WebClient web_;
  std::string etag_;
  BuildPage first_page_;  // as it was at `etag_`
};

}  // namespace

SourceType github_actions_source() {
  return {"github-actions",
          with_site_keys({"repo", "workflow", "token", "artifacts", "variant", "events", "api", "history"}),
          make_a<GitHubActionsFetcher>};
}

}  // namespace regressbot::fetchers
