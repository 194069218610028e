#include "notifiers/github/pull_request.h"

#include <algorithm>
#include <exception>

#include "core/text.h"
#include "core/utf8.h"
#include "notifiers/text/verdict_text.h"

namespace regressbot::notifiers {
namespace {

constexpr size_t status_description_size = 140;

CommitStatus status_of_check(const PullRequestCheck& check) {
  const char* state = !check.verdict.passed() ? "failure" : check.parts_awaited > 0 ? "pending" : "success";
  return {.state = state,
          .context = "regressbot/" + check.source,
          .description = shorten(summarize_check(check), status_description_size),
          .url = check.url};
}

// Anyone can post our marker, and a token with write access could edit that person's comment.
std::optional<Comment> find_our_comment(const GithubApi& api, const std::string& marker, int64_t number,
                                        PacedHttp& paced_http) {
  const std::vector<Comment> marked = api.comments_holding(number, marker, paced_http);
  const std::string login = marked.empty() ? "" : api.login(paced_http);
  const auto ours = std::ranges::find_if(marked, [&](const Comment& comment) {
    return comment.body.starts_with(marker) && (login.empty() ? comment.author_is_an_app : comment.author == login);
  });
  return ours == marked.end() ? std::nullopt : std::optional(*ours);
}

void keep_comment(const GithubApi& api, const std::string& marker, const PullRequestNews& news, PacedHttp& paced_http) {
  const std::optional<Comment> comment = find_our_comment(api, marker, news.number, paced_http);
  const std::string body = pull_request_comment(marker, news.checks);
  if (comment && comment->body != body) {
    api.edit_comment(comment->id, body, paced_http);
  } else if (!comment && deserves_a_comment(news.checks)) {
    api.comment(news.number, body, paced_http);
  }
}

}  // namespace

void tell_pull_request(const GithubApi& api, const std::string& marker, const PullRequestNews& news,
                       PacedHttp& paced_http) {
  // A merge may wait for the status, so it is set even where comments are refused, as on a locked pull request.
  std::exception_ptr refusal;
  try {
    keep_comment(api, marker, news, paced_http);
  } catch (const RefusedError&) {
    refusal = std::current_exception();
  }
  for (const PullRequestCheck& check : news.checks) {
    if (news.changed_sources.contains(check.source) && !check.commit.empty()) {
      api.set_status(check.commit, status_of_check(check), paced_http);
    }
  }
  if (refusal) {
    std::rethrow_exception(refusal);
  }
}

}  // namespace regressbot::notifiers
