// The `jenkins` source: the test reports of one job's builds.

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "fetchers/ci/builds.h"
#include "fetchers/polling.h"
#include "fetchers/source_types.h"
#include "fetchers/web/client.h"

namespace regressbot::fetchers {
namespace {

// The field `builds` holds the newest 100. Only later pages use `allBuilds`, which makes the server load every build.
constexpr int64_t jenkins_page_size = 100;
constexpr std::string_view build_tree =
    "number,result,building,inProgress,timestamp,actions[lastBuiltRevision[SHA1,branch[name]],remoteUrls]";

// Without a tree, the output of every test comes too. Matrix builds have childReports in place of suites.
constexpr std::string_view suites_tree =
    "suites[name,enclosingBlockNames,cases[className,name,status,duration,errorDetails,errorStackTrace,skippedMessage,"
    "flakyFailures[message],rerunFailures[message]]]";

RemoteSite jenkins_site(const config::Table& table, const Limits& limits) {
  if (table.has("token") && !table.has("user")) {
    table.fail("token", "needs the `user` whose API token it is");
  }
  RemoteSite site = read_site(
      table, limits, {.advice = "check `url`, and give the `user` and API `token` of one who may read the job"});
  read_login(table, site);
  return site;
}

// "acme/app" for https://host/acme/app and git@host:acme/app.git.
std::string repository_path(const std::string& address) {
  static const Pattern last_two(R"(([^/:]+/[^/]+?)(?:\.git)?/?$)");
  return to_lower(last_two.capture(address).value_or(address));
}

// A build also lists a checkout for each shared library. If ours cannot be told from those, this gives none.
const Json& own_revision(const Json& build, const std::string& repository) {
  static const Json none;
  const Json* chosen = &none;
  std::set<std::string> commits;
  for (const Json& action : json_list(build, "actions")) {
    const Json& revision = json_at(action, "lastBuiltRevision");
    if (!revision.is_object()) {
      continue;
    }
    for (const Json& remote : json_list(action, "remoteUrls")) {
      if (remote.is_string() && repository_path(remote.get<std::string>()) == repository) {
        return revision;
      }
    }
    commits.insert(json_text(revision, "SHA1"));
    chosen = &revision;
  }
  return commits.size() == 1 ? *chosen : none;
}

bool is_of_other_branch(const Json& revision, const std::string& branch) {
  const Json& branches = json_list(revision, "branch");
  return !branch.empty() && !branches.empty() && std::none_of(branches.begin(), branches.end(), [&](const Json& each) {
    static const Pattern remote("^(refs/remotes/[^/]+/|refs/heads/|origin/)");
    return remote.replace_all(json_text(each, "name"), "") == branch;
  });
}

class JenkinsFetcher final : public BuildFetcher {
 public:
  JenkinsFetcher(const config::Source& source, const FetchEnv& env)
      : BuildFetcher(source, without_credentials(source.table.require(&config::Table::url, "url"))),
        job_(read_base_url(source.table, "url", "")),
        branch_(source.branch),
        repository_(repository_path(source.repository)),
        limits_(env.limits),
        web_(env, jenkins_site(source.table, env.limits), job_) {}

 private:
  BuildPage list_builds(const std::string& page, const std::stop_token& stop) override {
    const int64_t first = parse_integer(page).value_or(0);
    const std::string list = first == 0 ? "builds" : "allBuilds";
    const std::string tree = fmt::format("{}[{}]{{{},{}}}", list, build_tree, first, first + jenkins_page_size);
    const Json reply = web_.get_json(fmt::format("{}/api/json?tree={}", job_, percent_encode(tree)), stop);
    if (first == 0 && !json_at(reply, list).is_array()) {
      throw InputError(fmt::format("{}: has no builds; for a folder or a multibranch project, give the URL of one job",
                                   name_of_url(job_)));
    }
    BuildPage builds;
    for (const Json& build : json_list(reply, list)) {
      builds.builds.push_back(build_of(build));
    }
    builds.next = std::ssize(builds.builds) < jenkins_page_size ? "" : std::to_string(first + jenkins_page_size);
    return builds;
  }

  Build build_of(const Json& listed) const {
    const std::string number = std::to_string(json_integer(listed, "number").value_or(0));
    const std::string result = json_text(listed, "result");
    const Json& revision = own_revision(listed, repository_);
    Build build{.key = number,
                .is_running = json_flag(listed, "building") || json_flag(listed, "inProgress") || result.empty(),
                .is_ignored = result == "ABORTED" || result == "NOT_BUILT" || is_of_other_branch(revision, branch_),
                .failure = result == "FAILURE" ? "the build failed" : "",
                .run = {.id = number,
                        .commit = json_text(revision, "SHA1"),
                        .branch = branch_,
                        .url = without_credentials(fmt::format("{}/{}/", job_, number))}};
    if (const std::optional<int64_t> start = json_integer(listed, "timestamp")) {
      build.run.time = TimePoint(Duration(*start));
    }
    return build;
  }

  Readiness read_build(Build& build, const std::stop_token& stop) override {
    const std::string tree = fmt::format("{0},childReports[child[number,url],result[{0}]]", suites_tree);
    const std::string url = fmt::format("{}/{}/testReport/api/json?tree={}", job_, build.key, percent_encode(tree));
    if (const std::optional<std::string> body = web_.get_if_there(url, stop)) {
      build.run.report =
          formats::read_report(*body, {.name = name_of_url(url), .format = "jenkins", .limits = limits_});
    }
    return Readiness::ready;
  }

  std::string job_;
  std::string branch_;
  std::string repository_;
  Limits limits_;
  WebClient web_;
};

}  // namespace

SourceType jenkins_source() {
  return {"jenkins", with_site_keys({"url", "user", "token", "history"}), make_a<JenkinsFetcher>};
}

}  // namespace regressbot::fetchers
