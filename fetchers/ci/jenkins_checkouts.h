#pragma once

#include <string>
#include <string_view>

#include "core/json_fwd.h"

namespace regressbot::fetchers {

// What `own_checkout` needs of a build's `actions`, for a `tree` parameter.
inline constexpr std::string_view jenkins_checkout_tree =
    "lastBuiltRevision[SHA1,branch[name]],remoteUrls,revision[hash],libraries[version]";

struct OwnCheckout {
  std::string commit;  // empty if it cannot be told from those of the other checkouts
  bool is_of_other_branch = false;
};

// Finds the job's own among a build's checkouts, which include one for each shared library.
// `repository` and `branch` are the source's settings, and may be empty.
OwnCheckout own_checkout(const Json& build, const std::string& repository, const std::string& branch);

}  // namespace regressbot::fetchers
