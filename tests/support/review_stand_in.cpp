#include "tests/support/review_stand_in.h"

#include <fmt/core.h>

#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"
#include "core/utf8.h"

namespace regressbot::testing {
namespace {

constexpr std::string_view review_secret = "review-secret-51c9";

}  // namespace

std::string ReviewStandIn::github_config() const {
  return fmt::format(
      "[[notifier]]\ntype = 'github'\nrepo = 'acme/app'\napi = '{}'\ntoken = '{}'\npull_requests = true\nkinds = []\n",
      url(), review_secret);
}

std::string ReviewStandIn::gitlab_config() const {
  return fmt::format("[[notifier]]\ntype = 'gitlab'\nproject = 'acme/app'\nurl = '{}'\ntoken = '{}'\n", url(),
                     review_secret);
}

std::vector<ReviewComment> ReviewStandIn::comments() const {
  const auto lock = server_.pause();
  return comments_;
}

void ReviewStandIn::add(const ReviewComment& comment) {
  const auto lock = server_.pause();
  comments_.push_back(comment);
}

std::vector<std::string> ReviewStandIn::statuses() const {
  const auto lock = server_.pause();
  return statuses_;
}

void ReviewStandIn::intercept(std::function<void(const Received&, Answer&)> interceptor) {
  const auto lock = server_.pause();
  interceptor_ = std::move(interceptor);
}

// With the fields of both services.
Answer ReviewStandIn::list(int pull) const {
  Json listed = Json::array();
  for (size_t id = 0; id < comments_.size(); ++id) {
    if (const ReviewComment& comment = comments_[id]; comment.pull == pull) {
      listed.push_back({{"id", id},
                        {"body", comment.body},
                        {"user", {{"login", comment.author}, {"type", "User"}}},
                        {"author", {{"id", comment.author == "regressbot" ? 1 : 2}}}});
    }
  }
  return {.body = dump_json(listed)};
}

Answer ReviewStandIn::serve(const Received& request) {
  static const Pattern of_a_pull(
      R"(^(?:/repos/acme/app/issues|/api/v4/projects/acme%2Fapp/merge_requests)/(\d+)/(?:comments|notes)$)");
  static const Pattern of_a_comment(R"((?:/issues/comments|/notes)/(\d+)$)");
  static const Pattern of_a_commit(R"(^/repos/acme/app/statuses/(\w+)$)");
  const bool is_gitlab = request.path.starts_with("/api/v4/");
  const Json body = parse_json_or_null(request.body);
  if (!contains(request.header(is_gitlab ? "PRIVATE-TOKEN" : "Authorization"), review_secret)) {
    return {401, R"({"message":"Bad credentials"})"};
  }
  if (count_characters(json_text(body, "body")) > 65'536 || count_characters(json_text(body, "description")) > 140) {
    return {422, R"({"message":"Validation Failed"})"};
  }
  if (request.path.ends_with("/user")) {
    return {.body = R"({"id":1,"login":"regressbot"})"};
  }
  if (const std::optional<std::string> pull = of_a_pull.capture(request.path)) {
    if (request.method == "GET") {
      return list(std::stoi(*pull));
    }
    comments_.push_back({std::stoi(*pull), json_text(body, "body")});
    return {201, "{}"};
  }
  if (const auto id = of_a_comment.capture(request.path); id && request.method == (is_gitlab ? "PUT" : "PATCH")) {
    comments_.at(std::stoul(*id)).body = json_text(body, "body");
    return {.body = "{}"};
  }
  if (const std::optional<std::string> commit = of_a_commit.capture(request.path)) {
    statuses_.push_back(
        fmt::format("{} {} {}", commit->substr(0, 7), json_text(body, "context"), json_text(body, "state")));
    return {201, "{}"};
  }
  return {404, R"({"message":"Not Found"})"};
}

}  // namespace regressbot::testing
