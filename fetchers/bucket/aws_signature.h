#pragma once

#include <string>

#include "core/http.h"
#include "core/secret.h"

namespace regressbot::fetchers {

struct AwsLogin {
  std::string access_key;
  Secret secret_key;
  Secret session_token;  // may be empty
  std::string region;
};

// Adds the headers of Signature Version 4 to a GET for S3. The URL must be percent-encoded as AWS does it.
void sign_s3_request(HttpRequest& request, const AwsLogin& login, TimePoint now);

}  // namespace regressbot::fetchers
