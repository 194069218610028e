// The `gitlab` notifier: the gate's verdict as one note on a merge request.

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "forge/gitlab/project.h"
#include "notifiers/text/verdict_text.h"
#include "notifiers/types.h"

namespace regressbot::notifiers {
namespace {

constexpr int most_pages_of_notes = 50;

class Gitlab final : public Notifier {
 public:
  explicit Gitlab(const config::Table& table)
      : project_(table), token_(table.require(&config::Table::secret, "token")), marker_(pull_request_marker(table)) {
    for (const char* key : {"kinds", "digest", "remind"}) {
      if (table.has(key)) {
        table.fail(key, "GitLab is told only of merge requests, and of no alerts");
      }
    }
  }

  void deliver(const Bulletin& bulletin, SendContext& context) const override {
    if (!bulletin.pull_request) {
      return;
    }
    const PullRequestNews& news = *bulletin.pull_request;
    const std::string notes = fmt::format("{}/merge_requests/{}/notes", project_.url(), news.number);
    const std::string body = pull_request_comment(marker_, news.checks);
    const Json ours = find_our_note(notes, context.paced_http);
    if (!ours.is_null() && json_text(ours, "body") != body) {
      write("PUT", fmt::format("{}/{}", notes, json_integer(ours, "id").value_or(0)), body, context.paced_http);
    } else if (ours.is_null() && deserves_a_comment(news.checks)) {
      write("POST", notes, body, context.paced_http);
    }
  }

  std::string try_out(SendContext& context) const override {
    context.paced_http.expect_json(get(project_.url(), context.paced_http), JsonShape::object, "GitLab");
    return fmt::format("{} can be read; no note was posted", project_.name);
  }

 private:
  HttpHeaders headers() const { return {{"PRIVATE-TOKEN", token_.reveal()}, {"Content-Type", "application/json"}}; }

  HttpReply get(const std::string& url, PacedHttp& paced_http) const {
    return paced_http.send({.url = url, .headers = headers()});
  }

  void write(const char* method, const std::string& url, const std::string& body, PacedHttp& paced_http) const {
    paced_http.expect_success(
        paced_http.send({.method = method, .url = url, .headers = headers(), .body = dump_json({{"body", body}})}));
  }

  // Anyone can post our marker. A token that may not ask whose it is must go by the marker alone.
  bool is_ours(const Json& note, PacedHttp& paced_http) const {
    if (!json_text(note, "body").starts_with(marker_)) {
      return false;
    }
    const HttpReply reply = get(project_.api + "/user", paced_http);
    return reply.status == 403 || reply.status == 404 ||
           json_integer(paced_http.expect_json(reply, JsonShape::object, "GitLab"), "id") ==
               json_integer(json_at(note, "author"), "id");
  }

  // Null if there is none.
  Json find_our_note(const std::string& notes, PacedHttp& paced_http) const {
    std::string page = "1";
    for (int pages = 0; !page.empty() && pages < most_pages_of_notes; ++pages) {
      const std::string url = fmt::format("{}?sort=asc&per_page=100&page={}", notes, parse_integer(page).value_or(1));
      const HttpReply reply = get(url, paced_http);
      for (const Json& note : paced_http.expect_json(reply, JsonShape::list, "GitLab")) {
        if (is_ours(note, paced_http)) {
          return note;
        }
      }
      page = reply.header("X-Next-Page");
    }
    return nullptr;
  }

  forge::GitlabProject project_;
  Secret token_;
  std::string marker_;
};

}  // namespace

NotifierType gitlab_type() {
  return {.name = "gitlab",
          .keys = {"url", "api", "project", "token", "pull_requests"},
          .make = make_from_table<Gitlab>,
          .usual_kinds = {},
          .usual_pull_requests = true};
}

}  // namespace regressbot::notifiers
