#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/loopback_server.h"

namespace regressbot::testing {

struct ReviewComment {
  int pull = 0;
  std::string body;
  std::string author = "regressbot";
};

// The comments and commit statuses of acme/app on GitHub, and the notes of acme/app on GitLab, on loopback.
class ReviewStandIn {
 public:
  // [[notifier]] tables that post here. More keys may follow them.
  std::string github_config() const;
  std::string gitlab_config() const;
  std::string url() const { return server_.url(); }

  std::vector<ReviewComment> comments() const;
  void add(const ReviewComment& comment);

  // "COMMIT CONTEXT STATE", oldest first.
  std::vector<std::string> statuses() const;

  // Sees each request once it has been carried out, and may change the answer. Unknown paths have 404.
  void intercept(std::function<void(const Received&, Answer&)> interceptor);

 private:
  Answer serve(const Received& request);
  Answer list(int pull) const;

  std::vector<ReviewComment> comments_;
  std::vector<std::string> statuses_;
  std::function<void(const Received&, Answer&)> interceptor_ = [](const Received&, Answer&) {};
  LoopbackServer server_{[this](const Received& request) {
    Answer answer = serve(request);
    interceptor_(request, answer);
    return answer;
  }};
};

}  // namespace regressbot::testing
