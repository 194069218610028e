#include "notifiers/github/api.h"

#include <set>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/files.h"
#include "core/json.h"
#include "core/log.h"
#include "core/text.h"
#include "core/url.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

constexpr std::string_view public_api = "https://api.github.com";
constexpr size_t github_page_size = 100;
constexpr int most_github_pages = 200;

std::string read_repo(const config::Table& table) {
  static const Pattern owner_and_name(R"(^[\w.-]+/[\w.-]+$)");
  std::string repo = table.require(&config::Table::text, "repo");
  if (!owner_and_name.found_in(repo)) {
    table.fail("repo", fmt::format("'{}' is not of the form owner/name", repo));
  }
  return repo;
}

std::string read_id(const config::Table& table, std::string_view key) {
  return !table.has(key) ? "" : table.is_text(key) ? *table.text(key) : std::to_string(*table.integer(key, 1));
}

Secret read_private_key(const config::Table& table) {
  const std::string_view key = table.has("private_key_file") ? "private_key_file" : "private_key";
  const std::optional<std::filesystem::path> file = table.path("private_key_file");
  Secret pem = file ? Secret() : table.require(&config::Table::secret, key);
  try {
    pem = file ? Secret(read_file(*file, size_t{1} << 16)) : pem;
    sign_jwt("{}", pem);
  } catch (const InputError& error) {
    table.fail(key, error.what());
  }
  return pem;
}

// Rate limits come as 403 too, so they are told from a refusal here.
HttpReply ask_github(std::string_view method, const std::string& url, const Json& body, const std::string& bearer,
                     PacedHttp& paced_http) {
  HttpRequest request{.method = std::string(method),
                      .url = url,
                      .headers = {{"Authorization", "Bearer " + bearer},
                                  {"Accept", "application/vnd.github+json"},
                                  {"X-GitHub-Api-Version", "2022-11-28"}}};
  if (!body.is_null()) {
    request.headers.emplace_back("Content-Type", "application/json");
    request.body = dump_json(body);
  }
  HttpReply reply = paced_http.send(std::move(request));
  if (reply.status == 403 || reply.status == 429) {
    static const Pattern of_a_limit("(?i)rate limit|abuse detection");
    const std::optional<Duration> wait = requested_wait(reply, paced_http.now());
    if (wait || reply.status == 429 || of_a_limit.found_in(reply.body)) {
      throw UnavailableError(describe_reply(reply), wait.value_or(std::chrono::minutes(1)));
    }
  }
  return reply;
}

// A proxy's sign-in page must not pass for an answer.
Json github_answer(const HttpReply& reply, Json::value_t expected, const PacedHttp& paced_http) {
  paced_http.expect_success(reply);
  Json answer = parse_json_or_null(reply.body);
  if (answer.type() != expected) {
    throw UnavailableError("not an answer of GitHub's API: " + describe_reply(reply));
  }
  return answer;
}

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

}  // namespace

GithubApi::GithubApi(const config::Table& table) : api_(read_api(table, public_api)), repo_(read_repo(table)) {
  if (table.has("token") == table.has("app_id")) {
    table.fail("token", "GitHub needs either `token`, or `app_id` with `private_key` or `private_key_file`");
  }
  if (table.has("token")) {
    token_ = *table.secret("token");
  } else {
    app_ = App{read_id(table, "app_id"), read_private_key(table), read_id(table, "installation_id")};
  }
}

std::vector<std::string> GithubApi::keys() {
  return {"repo", "api", "token", "app_id", "private_key", "private_key_file", "installation_id"};
}

std::string GithubApi::web_address(const config::Table& table) {
  const std::string origin = parse_url(read_api(table, public_api)).value_or(Url{}).origin;
  return fmt::format("{}/{}", replace_all(origin, "://api.", "://"), read_repo(table));
}

std::string GithubApi::repo_url(std::string_view path) const { return fmt::format("{}/repos/{}{}", api_, repo_, path); }

Secret GithubApi::token(PacedHttp& paced_http) const {
  const TimePoint now = paced_http.now();
  if (const std::scoped_lock lock(mutex_); !app_ || now < renew_at_) {
    return token_;
  }
  const int64_t seconds = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  const std::string proof =
      sign_jwt(dump_json({{"iat", seconds - 60}, {"exp", seconds + 480}, {"iss", app_->id}}), app_->key);
  const auto ask = [&](std::string_view method, const std::string& url, const Json& body) {
    return github_answer(ask_github(method, url, body, proof, paced_http), Json::value_t::object, paced_http);
  };
  const std::string installation =
      app_->installation.empty() ? json_text(ask("GET", repo_url("/installation"), {}), "id") : app_->installation;
  const Json answer =
      ask("POST", fmt::format("{}/app/installations/{}/access_tokens", api_, installation), Json::object());
  const std::scoped_lock lock(mutex_);
  token_ = Secret(json_text(answer, "token"));
  renew_at_ =
      parse_time(json_text(answer, "expires_at")).value_or(now + std::chrono::hours(1)) - std::chrono::minutes(5);
  return token_;
}

HttpReply GithubApi::call(std::string_view method, const std::string& url, const Json& body,
                          PacedHttp& paced_http) const {
  HttpReply reply = ask_github(method, url, body, token(paced_http).reveal(), paced_http);
  if (reply.status != 401 || !app_) {
    return reply;
  }
  {
    const std::scoped_lock lock(mutex_);
    renew_at_ = {};
  }
  return ask_github(method, url, body, token(paced_http).reveal(), paced_http);
}

// Follows Link headers, and counts pages itself where a proxy has dropped them.
template <typename Visit>
void GithubApi::for_each_item(const std::string& first_page, PacedHttp& paced_http, Visit visit) const {
  std::set<int64_t> seen;
  std::string url = first_page;
  for (int page = 1; page <= most_github_pages; ++page) {
    const HttpReply reply = call("GET", url, {}, paced_http);
    const Json items = github_answer(reply, Json::value_t::array, paced_http);
    const size_t seen_before = seen.size();
    for (const Json& item : items) {
      if (seen.insert(json_integer(item, "id").value_or(json_integer(item, "number").value_or(0))).second) {
        visit(item);
      }
    }
    const std::optional<std::string> next = next_page_link(reply);
    if (seen.size() == seen_before || (!next && items.size() < github_page_size)) {
      return;
    }
    url = next && same_origin(*next, api_) ? *next : fmt::format("{}&page={}", first_page, page + 1);
  }
}

bool GithubApi::check_access(PacedHttp& paced_http) const {
  const HttpReply reply = call("GET", repo_url(), {}, paced_http);
  if (reply.status == 404) {
    throw RefusedError(fmt::format("HTTP 404: {} does not exist, or these credentials cannot see it", repo_), false);
  }
  const Json repository = github_answer(reply, Json::value_t::object, paced_http);
  if (json_at(repository, "has_issues") == false || json_flag(repository, "archived")) {
    throw RefusedError(fmt::format("{} is archived or has its issues turned off", repo_), false);
  }
  return app_ || json_at(json_at(repository, "permissions"), "push") != false;
}

std::string GithubApi::login(PacedHttp& paced_http) const {
  if (app_) {
    return "";
  }
  const HttpReply reply = call("GET", api_ + "/user", {}, paced_http);
  const bool may_not_ask = reply.status == 403 || reply.status == 404;
  return may_not_ask ? "" : json_text(github_answer(reply, Json::value_t::object, paced_http), "login");
}

std::optional<Issue> GithubApi::find(int64_t number, PacedHttp& paced_http) const {
  const HttpReply reply = call("GET", repo_url(fmt::format("/issues/{}", number)), {}, paced_http);
  if (reply.status == 301 || reply.status == 404 || reply.status == 410) {
    check_access(paced_http);  // the same answers come when it is the repository that is gone
    return std::nullopt;
  }
  return read_issue(github_answer(reply, Json::value_t::object, paced_http));
}

// Listing, unlike searching, sees an issue as soon as it is made.
std::vector<Issue> GithubApi::list_holding(std::string_view text, TimePoint closed_since, PacedHttp& paced_http) const {
  const std::string since = format_time(std::chrono::floor<std::chrono::seconds>(closed_since));
  std::vector<Issue> issues;
  for (const std::string& filter : {std::string("state=open"), "state=closed&since=" + since}) {
    for_each_item(repo_url(fmt::format("/issues?{}&per_page={}", filter, github_page_size)), paced_http,
                  [&](const Json& item) {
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
    // Someone who has left the team must not cost it the issue.
    logging::warning("{}: trying without assignees after {}", repo_, describe_reply(reply));
    body.erase("assignees");
    reply = call("POST", repo_url("/issues"), body, paced_http);
  }
  const Json answer = github_answer(reply, Json::value_t::object, paced_http);
  if (json_list(answer, "labels").empty() && !issue.labels.empty()) {
    logging::warning("{}: GitHub dropped the issue's labels; setting them needs push access", repo_);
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

bool GithubApi::has_comment_holding(int64_t number, std::string_view text, PacedHttp& paced_http) const {
  bool found = false;
  for_each_item(repo_url(fmt::format("/issues/{}/comments?per_page={}", number, github_page_size)), paced_http,
                [&](const Json& item) { found = found || contains(json_text(item, "body"), text); });
  return found;
}

}  // namespace regressbot::notifiers
