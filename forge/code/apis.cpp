#include "forge/code/apis.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "forge/github/client.h"
#include "forge/gitlab/project.h"

namespace regressbot::forge {
namespace {

constexpr Duration api_timeout = std::chrono::seconds(20);

// A commit's files cost a request, so only those of the newest commits are asked for.
constexpr size_t most_commits_with_files = 20;

// What the two services' APIs have in common.
class ApiCodeHost : public CodeHost {
 public:
  ApiCodeHost(const Clock& clock, std::stop_token stop) : clock_(clock), stop_(std::move(stop)) {}

  CommitLog log(const std::string& good, const std::string& bad) final {
    CommitLog log = compare(percent_encode(good), percent_encode(bad));
    std::ranges::reverse(log.commits);
    size_t left = log.commits.size() > 1 ? most_commits_with_files : 0;
    for (LoggedCommit& each : log.commits) {
      each.commit.subject = first_line(each.message);
      if (each.parents.size() <= 1 && left > 0) {
        each.files = files_of(percent_encode(each.commit.id));
        --left;
      }
    }
    return log;
  }

 protected:
  // Null if there is no such thing, or these credentials may not see it.
  Json get(const std::string& path) {
    const HttpReply reply = send({.url = path, .timeout = api_timeout, .stop = stop_});
    const std::optional<Duration> wait = requested_wait(reply, clock_.now());
    if (reply.status == 404 || reply.status == 422 || (reply.status == 403 && !wait && contains(path, "/commits/"))) {
      return nullptr;
    }
    Json answer = parse_json_or_null(reply.body);
    if (!reply.ok() || answer.is_null()) {
      throw UnavailableError(fmt::format("{}: {}", without_credentials(path),
                                         reply.status == 0 ? reply.failure : fmt::format("HTTP {}", reply.status)),
                             wait);
    }
    return answer;
  }

  Json get_comparison(const std::string& url) {
    Json answer = get(url);
    if (answer.is_null()) {
      throw UnknownRevision(
          fmt::format("{}: HTTP 404; the commits are unknown, or the token may not read the code", url));
    }
    return answer;
  }

  std::optional<std::string> get_content(const std::string& url) {
    const Json file = get(url);
    return file.contains("content") ? from_base64(replace_all(json_text(file, "content"), "\n", "")) : std::nullopt;
  }

 private:
  virtual HttpReply send(HttpRequest request) = 0;
  virtual CommitLog compare(const std::string& good, const std::string& bad) = 0;  // oldest first
  virtual std::vector<std::string> files_of(const std::string& commit) = 0;

  const Clock& clock_;
  std::stop_token stop_;
};

std::vector<std::string> texts_in(const Json& list, std::string_view key) {
  std::vector<std::string> texts;
  for (const Json& item : list) {
    texts.push_back(item.is_string() ? item.get<std::string>() : json_text(item, key));
  }
  return texts;
}

int64_t first_number(const Json& list, std::string_view key) {
  return list.is_array() && !list.empty() ? json_integer(list.front(), key).value_or(0) : 0;
}

std::string revision_in_url(const std::string& revision) {
  return percent_encode(revision.empty() ? "HEAD" : revision);
}

class GithubCode final : public ApiCodeHost {
 public:
  GithubCode(const config::Table& table, Http& http, const Clock& clock, std::stop_token stop)
      : ApiCodeHost(clock, std::move(stop)), client_(table), http_(client_, http, clock) {}

  std::optional<std::string> read_file(const std::string& revision, const std::string& path) override {
    return get_content(url("/contents/" + path + (revision.empty() ? "" : "?ref=" + percent_encode(revision))));
  }

  std::vector<std::string> list_files(const std::string& revision) override {
    const Json answer = get(url(fmt::format("/git/trees/{}?recursive=1", revision_in_url(revision))));
    std::vector<std::string> files;
    for (const Json& entry : json_list(answer, "tree")) {
      if (json_text(entry, "type") == "blob") {
        files.push_back(json_text(entry, "path"));
      }
    }
    return files;
  }

  int64_t pull_request_of(const std::string& commit) override {
    return first_number(get(url(fmt::format("/commits/{}/pulls", percent_encode(commit)))), "number");
  }

 private:
  std::string url(const std::string& path) const { return client_.repository().url(path); }
  HttpReply send(HttpRequest request) override { return http_.send(request); }

  CommitLog compare(const std::string& good, const std::string& bad) override {
    const Json answer = get_comparison(url(fmt::format("/compare/{}...{}", good, bad)));
    CommitLog log;
    for (const Json& item : json_list(answer, "commits")) {
      const Json& commit = json_at(item, "commit");
      log.commits.push_back({.commit = {.id = json_text(item, "sha"),
                                        .author = json_text(json_at(commit, "author"), "name"),
                                        .url = json_text(item, "html_url")},
                             .message = json_text(commit, "message"),
                             .parents = texts_in(json_list(item, "parents"), "sha")});
    }
    log.is_cut = json_number(answer, "total_commits") > log.commits.size();
    return log;
  }

  std::vector<std::string> files_of(const std::string& commit) override {
    const Json answer = get(url("/commits/" + commit));
    return texts_in(json_list(answer, "files"), "filename");
  }

  GithubClient client_;
  GithubHttp http_;
};

class GitlabCode final : public ApiCodeHost {
 public:
  GitlabCode(const config::Table& table, Http& http, const Clock& clock, std::stop_token stop)
      : ApiCodeHost(clock, std::move(stop)), project_(table), token_(table.secret("token")), http_(http) {}

  std::optional<std::string> read_file(const std::string& revision, const std::string& path) override {
    return get_content(url(fmt::format("/files/{}?ref={}", percent_encode(path), revision_in_url(revision))));
  }

  // GitLab gives a hundred files a request.
  std::vector<std::string> list_files(const std::string& /*revision*/) override { return {}; }

  int64_t pull_request_of(const std::string& commit) override {
    return first_number(get(url(fmt::format("/commits/{}/merge_requests", percent_encode(commit)))), "iid");
  }

 private:
  std::string url(const std::string& path) const { return project_.url() + "/repository" + path; }

  HttpReply send(HttpRequest request) override {
    if (token_) {
      request.headers.emplace_back("PRIVATE-TOKEN", token_->reveal());
    }
    return http_.send(request);
  }

  CommitLog compare(const std::string& good, const std::string& bad) override {
    const Json answer = get_comparison(url(fmt::format("/compare?from={}&to={}", good, bad)));
    CommitLog log;
    for (const Json& item : json_list(answer, "commits")) {
      log.commits.push_back({.commit = {.id = json_text(item, "id"),
                                        .author = json_text(item, "author_name"),
                                        .url = json_text(item, "web_url")},
                             .message = json_text(item, item.contains("message") ? "message" : "title"),
                             .parents = texts_in(json_list(item, "parent_ids"), "")});
    }
    return log;
  }

  std::vector<std::string> files_of(const std::string& commit) override {
    return texts_in(get(url(fmt::format("/commits/{}/diff?per_page=100", commit))), "new_path");
  }

  GitlabProject project_;
  std::optional<Secret> token_;
  Http& http_;
};

}  // namespace

std::unique_ptr<CodeHost> github_code(const config::Table& table, Http& http, const Clock& clock,
                                      std::stop_token stop) {
  return std::make_unique<GithubCode>(table, http, clock, std::move(stop));
}

std::unique_ptr<CodeHost> gitlab_code(const config::Table& table, Http& http, const Clock& clock,
                                      std::stop_token stop) {
  return std::make_unique<GitlabCode>(table, http, clock, std::move(stop));
}

}  // namespace regressbot::forge
