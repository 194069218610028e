#include "notifiers/github/api.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/log.h"
#include "core/text.h"
#include "core/url.h"
#include "forge/github/paging.h"

namespace regressbot::notifiers {
namespace {

Issue read_issue(const Json& json) {
  const std::string role = json_text(json, "author_association");
  const Json& user = json_at(json, "user");
  Issue issue{.number = json_integer(json, "number").value_or(0),
              .url = json_text(json, "html_url"),
              .title = json_text(json, "title"),
              .body = json_text(json, "body"),
              .is_open = json_text(json, "state") != "closed",
              .is_locked = json_flag(json, "locked"),
              .is_duplicate = json_text(json, "state_reason") == "duplicate",
              .closed_at = parse_time(json_text(json, "closed_at")),
              .author = json_text(user, "login"),
              .author_is_insider =
                  json_text(user, "type") == "Bot" || role == "OWNER" || role == "MEMBER" || role == "COLLABORATOR"};
  for (const Json& assignee : json_list(json, "assignees")) {
    issue.assignees.push_back(assignee.is_string() ? assignee.get<std::string>() : json_text(assignee, "login"));
  }
  return issue;
}

// When issues or comments are made too fast, GitHub may say that they are invalid.
bool is_throttled_as_invalid(const HttpReply& reply) {
  const Json answer = reply.status == 422 ? parse_json_or_null(reply.body) : Json();
  return std::ranges::any_of(json_list(answer, "errors"), [](const Json& error) {
    return json_text(error, "code") == "abuse" || contains(json_text(error, "message"), "submitted too quickly");
  });
}

// A time-out, or an error of a gateway or the server, leaves open whether the request is being carried out.
bool leaves_outcome_open(const HttpReply& reply) {
  return reply.status == 0 || (reply.status >= 500 && reply.status != 503);
}

}  // namespace

GithubApi::GithubApi(const config::Table& table) : client_(table) {
  if (table.has("token") == table.has("app_id")) {
    table.fail("token", "GitHub needs either `token`, or `app_id` with `private_key` or `private_key_file`");
  }
}

std::vector<std::string> GithubApi::keys() {
  return {"repo", "api", "token", "app_id", "private_key", "private_key_file", "installation_id"};
}

HttpReply GithubApi::call(std::string_view method, const std::string& url, const Json& body,
                          PacedHttp& paced_http) const {
  HttpReply reply = client_.call(
      {.method = std::string(method), .url = url, .body = body.is_null() ? "" : dump_json(body)},
      [&](const HttpRequest& request) { return paced_http.send(request); }, paced_http.now());
  // GitHub answers 403 for a rate limit too. That must be tried again, unlike a lack of permission.
  if (const std::optional<Duration> wait = requested_wait(reply, paced_http.now()); wait && reply.status == 403) {
    throw UnavailableError(describe_reply(reply), wait);
  }
  if (is_throttled_as_invalid(reply)) {
    throw_rate_limited(reply, 60, paced_http.now());
  }
  return reply;
}

void GithubApi::for_each_item(const std::string& list_url, PacedHttp& paced_http,
                              const std::function<void(const Json&)>& visit) const {
  const auto get_page = [&](const std::string& url, Json& items) {
    const HttpReply reply = call("GET", url, {}, paced_http);
    items = paced_http.expect_json(reply, JsonShape::list, "GitHub");
    return next_page_link(reply);
  };
  forge::for_each_github_item(list_url, get_page, visit);
}

bool GithubApi::check_access(PacedHttp& paced_http) const {
  const HttpReply reply = call("GET", repo_url(), {}, paced_http);
  if (reply.status == 404) {
    throw RefusedError(fmt::format("HTTP 404: {} does not exist, or these credentials cannot see it", repo()), false);
  }
  const Json repository = paced_http.expect_json(reply, JsonShape::object, "GitHub");
  if (json_at(repository, "has_issues") == false || json_flag(repository, "archived")) {
    throw RefusedError(fmt::format("{} is archived or has its issues turned off", repo()), false);
  }
  return client_.is_app() || json_at(json_at(repository, "permissions"), "push") != false;
}

std::string GithubApi::login(PacedHttp& paced_http) const {
  if (client_.is_app()) {
    return "";
  }
  const HttpReply reply = call("GET", client_.repository().api() + "/user", {}, paced_http);
  const bool may_not_ask = reply.status == 403 || reply.status == 404;
  return may_not_ask ? "" : json_text(paced_http.expect_json(reply, JsonShape::object, "GitHub"), "login");
}

std::optional<Issue> GithubApi::find(int64_t number, PacedHttp& paced_http) const {
  const HttpReply reply = call("GET", repo_url(fmt::format("/issues/{}", number)), {}, paced_http);
  if (reply.status == 301 || reply.status == 404 || reply.status == 410) {
    check_access(paced_http);  // the same answers come when it is the repository that is gone
    return std::nullopt;
  }
  return read_issue(paced_http.expect_json(reply, JsonShape::object, "GitHub"));
}

// Listing, unlike searching, sees an issue as soon as it is made.
std::vector<Issue> GithubApi::list_holding(std::string_view text, TimePoint closed_since, PacedHttp& paced_http) const {
  const std::string since = format_time(std::chrono::floor<std::chrono::seconds>(closed_since));
  std::vector<Issue> issues;
  for (const std::string& filter : {std::string("state=open"), "state=closed&since=" + since}) {
    for_each_item(repo_url("/issues?" + filter), paced_http, [&](const Json& item) {
      if (json_at(item, "pull_request").is_null() && contains(json_text(item, "body"), text)) {
        issues.push_back(read_issue(item));
      }
    });
  }
  return issues;
}

Issue GithubApi::create(const NewIssue& issue, PacedHttp& paced_http) const {
  Json body{{"title", issue.title}, {"body", issue.body}, {"labels", issue.labels}};
  if (!issue.assignees.empty()) {
    body["assignees"] = issue.assignees;
  }
  HttpReply reply = call("POST", repo_url("/issues"), body, paced_http);
  if (reply.status == 422 && !issue.assignees.empty()) {
    // GitHub refuses the whole issue if one assignee has no access.
    logging::warning("{}: trying without assignees after {}", repo(), describe_reply(reply));
    body.erase("assignees");
    reply = call("POST", repo_url("/issues"), body, paced_http);
  }
  if (leaves_outcome_open(reply)) {
    throw UnansweredError(describe_reply(reply), requested_wait(reply, paced_http.now()));
  }
  const Json answer = paced_http.expect_json(reply, JsonShape::object, "GitHub");
  if (json_list(answer, "labels").empty() && !issue.labels.empty()) {
    logging::warning("{}: GitHub dropped the issue's labels; setting them needs push access", repo());
  }
  return read_issue(answer);
}

void GithubApi::edit(int64_t number, const IssueEdit& edit, PacedHttp& paced_http) const {
  Json body = Json::object();
  for (const auto& [key, value] : {std::pair{"title", &edit.title},
                                   {"body", &edit.body},
                                   {"state", &edit.state},
                                   {"state_reason", &edit.state_reason}}) {
    if (!value->empty()) {
      body[key] = *value;
    }
  }
  if (!body.empty()) {
    paced_http.expect_success(call("PATCH", repo_url(fmt::format("/issues/{}", number)), body, paced_http));
  }
}

void GithubApi::comment(int64_t number, const std::string& body, PacedHttp& paced_http) const {
  paced_http.expect_success(
      call("POST", repo_url(fmt::format("/issues/{}/comments", number)), {{"body", body}}, paced_http));
}

std::vector<Comment> GithubApi::comments_holding(int64_t number, std::string_view text, PacedHttp& paced_http) const {
  std::vector<Comment> comments;
  for_each_item(repo_url(fmt::format("/issues/{}/comments", number)), paced_http, [&](const Json& item) {
    if (std::string body = json_text(item, "body"); contains(body, text)) {
      const Json& user = json_at(item, "user");
      comments.push_back({json_integer(item, "id").value_or(0), std::move(body), json_text(user, "login"),
                          json_text(user, "type") == "Bot"});
    }
  });
  return comments;
}

void GithubApi::edit_comment(int64_t id, const std::string& body, PacedHttp& paced_http) const {
  paced_http.expect_success(
      call("PATCH", repo_url(fmt::format("/issues/comments/{}", id)), {{"body", body}}, paced_http));
}

void GithubApi::set_status(const std::string& commit, const CommitStatus& status, PacedHttp& paced_http) const {
  const Json body{{"state", status.state},
                  {"context", status.context},
                  {"description", status.description},
                  {"target_url", json_or_null(status.url)}};
  const HttpReply reply = call("POST", repo_url("/statuses/" + percent_encode(commit)), body, paced_http);
  if (reply.status == 422) {
    logging::warning("{}: no status was set on {}: {}", repo(), commit, describe_reply(reply));
    return;
  }
  paced_http.expect_success(reply);
}

}  // namespace regressbot::notifiers
