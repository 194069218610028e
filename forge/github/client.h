#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "config/table.h"
#include "core/clock.h"
#include "core/http.h"
#include "core/secret.h"
#include "forge/github/repository.h"

namespace regressbot::forge {

// Speaks to GitHub's API about one repository: with a token, as a GitHub App, or without signing in. Thread-safe.
// Pacing, retries, redirects and what a refusal means are the caller's, as a poll and a delivery differ in them.
class GithubClient {
 public:
  // Makes one exchange. Whatever it throws passes through.
  using Send = std::function<HttpReply(const HttpRequest&)>;

  // Reads the repository, and `token` or else an App's settings. Throws InputError if one is wrong.
  explicit GithubClient(const config::Table& table);

  const GithubRepository& repository() const { return repository_; }
  bool is_app() const { return app_.has_value(); }

  // Adds the API's headers and the credentials, unless the request is for another server. In the reply,
  // - a rate limit has the status 403 or 429 and a `requested_wait`, which a lack of permission never has;
  // - an App whose sign-in was refused has the status 401.
  HttpReply call(const HttpRequest& request, const Send& send, TimePoint now) const;

 private:
  struct App {
    std::string id;
    Secret key;
    std::string installation;  // empty: ask GitHub
  };

  // They change only for an App, whose clients for one repository share them.
  struct Credentials {
    std::mutex mutex;
    Secret token;
    Secret replaced_token;  // stays masked, since it works for some minutes more
    TimePoint renew_at;
  };

  static std::shared_ptr<Credentials> credentials_of_app(const std::string& identity);

  HttpReply call_as_app(const HttpRequest& request, const Send& send, TimePoint now) const;

  // Gets the App a new token. Returns nothing if it did, or else the reply to give in place of the request's own.
  std::optional<HttpReply> renew_token(const HttpRequest& request, const Send& send, TimePoint now) const;

  Secret token() const;
  bool is_token_due(TimePoint now) const;

  GithubRepository repository_;
  std::optional<App> app_;

  std::shared_ptr<Credentials> credentials_ = std::make_shared<Credentials>();
};

// A client as an Http, for code that is written against that seam.
class GithubHttp final : public Http {
 public:
  GithubHttp(const GithubClient& client, Http& http, const Clock& clock)
      : client_(client), http_(http), clock_(clock) {}

  HttpReply send(const HttpRequest& request) override;

 private:
  const GithubClient& client_;
  Http& http_;
  const Clock& clock_;
};

}  // namespace regressbot::forge
