#include "tests/support/github_stand_in.h"

#include <algorithm>

#include <fmt/core.h>

#include "core/crypto.h"
#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::testing {
namespace {

constexpr std::string_view repo_path = "/api/v3/repos/acme/app";

Answer github_error(int status, std::string_view message) {
  return {status, fmt::format(R"({{"message":"{}"}})", message)};
}

std::vector<std::string> texts_at(const Json& object, std::string_view key) {
  return json_list(object, key).get<std::vector<std::string>>();
}

bool is_acceptable(const Json& body) {
  return count_characters(json_text(body, "title")) <= 256 && count_characters(json_text(body, "body")) <= 65'536 &&
         std::ranges::all_of(texts_at(body, "assignees"),
                             [](const std::string& name) { return name.starts_with("dev"); });
}

bool asks_for_code(const Received& request) {
  return contains(request.path, "/contents/") || contains(request.path, "/git/trees/") ||
         contains(request.path, "/compare/");
}

}  // namespace

GithubStandIn::GithubStandIn(const Clock& clock)
    : clock_(clock), server_([this](const Received& request) { return serve(request); }) {}

std::string GithubStandIn::config(std::string_view name) const {
  return fmt::format("[[notifier]]\nname = '{}'\ntype = 'github'\nrepo = 'acme/app'\napi = '{}'\ntoken = '{}'\n", name,
                     api(), secret);
}

std::vector<GithubIssue> GithubStandIn::issues() const {
  const auto lock = server_.pause();
  return issues_;
}

void GithubStandIn::add(const GithubIssue& issue) {
  const auto lock = server_.pause();
  issues_.push_back(issue);
}

void GithubStandIn::change(size_t number, const std::function<void(GithubIssue&)>& change) {
  const auto lock = server_.pause();
  change(issues_.at(number - 1));
}

void GithubStandIn::close(size_t number) {
  change(number, [&](GithubIssue& issue) {
    issue.state = "closed";
    issue.closed_at = clock_.now();
  });
}

void GithubStandIn::fail(const Answer& answer, size_t times) {
  const auto lock = server_.pause();
  faults_.insert(faults_.end(), times, answer);
}

void GithubStandIn::mend() {
  const auto lock = server_.pause();
  faults_.clear();
}

void GithubStandIn::intercept(std::function<void(const Received&, Answer&)> interceptor) {
  const auto lock = server_.pause();
  interceptor_ = std::move(interceptor);
}

void GithubStandIn::revoke_app_token() {
  const auto lock = server_.pause();
  app_token_.clear();
}

std::vector<Received> GithubStandIn::requests() const {
  std::vector<Received> all = server_.requests();
  std::erase_if(all, asks_for_code);
  return all;
}

Answer GithubStandIn::serve(const Received& request) {
  if (asks_for_code(request)) {
    return {404, "{}"};
  }
  if (!faults_.empty()) {
    Answer fault = faults_.front();
    faults_.pop_front();
    return fault;
  }
  Answer answer = route(request);
  if (interceptor_) {
    interceptor_(request, answer);
  }
  return answer;
}

Answer GithubStandIn::route(const Received& request) {
  const std::string bearer = replace_all(request.header("Authorization"), "Bearer ", "");
  if (split(bearer, '.').size() == 3 && request.path == fmt::format("{}/installation", repo_path)) {
    return {.body = R"({"id":4000000042})"};
  }
  if (split(bearer, '.').size() == 3 && request.path == "/api/v3/app/installations/4000000042/access_tokens") {
    app_token_ = "ghs_" + to_hex(random_bytes(20));
    return {201, dump_json({{"token", app_token_}, {"expires_at", format_time(clock_.now() + std::chrono::hours(1))}})};
  }
  if (bearer.empty() || (bearer != secret && bearer != app_token_) || request.header("User-Agent").empty()) {
    return github_error(401, "Bad credentials");
  }
  if (request.path == "/api/v3/user") {
    return {.body = R"({"login":"regressbot"})"};
  }
  if (request.path == repo_path) {
    return {.body = R"({"has_issues":true,"permissions":{"push":true}})"};
  }
  if (!is_acceptable(parse_json_or_null(request.body))) {
    return github_error(422, "Validation Failed");
  }
  if (request.path == fmt::format("{}/issues", repo_path)) {
    return request.method == "POST" ? create(request) : list(request);
  }
  static const Pattern of_an_issue(fmt::format(R"(^{}/issues/(\d+)(?:/comments)?$)", repo_path));
  const auto number = static_cast<size_t>(parse_integer(of_an_issue.capture(request.path).value_or("")).value_or(0));
  return number == 0 || number > issues_.size() ? github_error(404, "Not Found") : serve_issue(request, number);
}

std::string GithubStandIn::as_json(size_t number) const {
  const GithubIssue& issue = issues_.at(number - 1);
  Json json{{"id", 9000 + number},
            {"number", number},
            {"html_url", server_.url(fmt::format("/acme/app/issues/{}", number))},
            {"title", issue.title},
            {"body", json_or_null(issue.body)},
            {"labels", issue.labels},
            {"assignees", Json::array()},
            {"user", {{"login", issue.author}, {"type", issue.author.ends_with("[bot]") ? "Bot" : "User"}}},
            {"author_association", "NONE"},
            {"state", issue.state},
            {"state_reason", json_or_null(issue.state_reason)},
            {"closed_at", json_or_null(issue.state == "closed" ? format_time(issue.closed_at) : "")},
            {"locked", issue.locked}};
  for (const std::string& login : issue.assignees) {
    json["assignees"].push_back({{"login", login}});
  }
  if (issue.is_pull_request) {
    json["pull_request"] = Json::object();
  }
  return dump_json(json);
}

Answer GithubStandIn::list(const Received& request) const {
  const std::string state = request.parameter("state");
  const TimePoint since = parse_time(request.parameter("since")).value_or(TimePoint{});
  const int64_t size = std::min<int64_t>(parse_integer(request.parameter("per_page")).value_or(30), 100);
  const int64_t page = parse_integer(request.parameter("page")).value_or(1);
  std::vector<std::string> items;
  int64_t matches = 0;
  for (size_t number = issues_.size(); number > 0; --number) {
    const GithubIssue& issue = issues_[number - 1];
    const bool fits = issue.gone_with == 0 && issue.state == state && (state == "open" || issue.closed_at >= since);
    if (fits && matches++ / size == page - 1) {
      items.push_back(as_json(number));
    }
  }
  Answer answer{.body = "[" + join(items, ",") + "]"};
  if (matches > page * size) {
    answer.headers = {{"Link", fmt::format(R"(<{}?state={}&since={}&per_page={}&page={}>; rel="next")",
                                           server_.url(request.path), state, format_time(since), size, page + 1)}};
  }
  return answer;
}

Answer GithubStandIn::create(const Received& request) {
  const Json body = parse_json_or_null(request.body);
  issues_.push_back({.title = json_text(body, "title"),
                     .body = json_text(body, "body"),
                     .labels = texts_at(body, "labels"),
                     .assignees = texts_at(body, "assignees"),
                     .author = contains(request.header("Authorization"), secret) ? "regressbot" : "regressbot[bot]"});
  return {201, as_json(issues_.size())};
}

Answer GithubStandIn::serve_issue(const Received& request, size_t number) {
  GithubIssue& issue = issues_[number - 1];
  const Json body = parse_json_or_null(request.body);
  if (issue.gone_with != 0) {
    return github_error(issue.gone_with, "This issue was moved or deleted");
  }
  if (request.path.ends_with("/comments") && request.method == "GET") {
    Json comments = Json::array();
    for (const std::string& comment : issue.comments) {
      comments.push_back({{"id", comments.size() + 1}, {"body", comment}});
    }
    return {.body = dump_json(comments)};
  }
  if (request.path.ends_with("/comments")) {
    if (issue.locked) {
      return github_error(403, "Unable to create comment because issue is locked.");
    }
    issue.comments.push_back(json_text(body, "body"));
    return {201, "{}"};
  }
  for (const auto& [key, field] : {std::pair{"title", &issue.title},
                                   {"body", &issue.body},
                                   {"state", &issue.state},
                                   {"state_reason", &issue.state_reason}}) {
    *field = body.contains(key) ? json_text(body, key) : *field;
  }
  issue.labels = body.contains("labels") ? texts_at(body, "labels") : issue.labels;
  issue.assignees = body.contains("assignees") ? texts_at(body, "assignees") : issue.assignees;
  issue.closed_at = body.contains("state") ? clock_.now() : issue.closed_at;
  return {.body = as_json(number)};
}

}  // namespace regressbot::testing
