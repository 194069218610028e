#include "fetchers/ci/jenkins_checkouts.h"

#include <algorithm>
#include <set>
#include <vector>

#include "core/json.h"
#include "core/pattern.h"
#include "core/text.h"

namespace regressbot::fetchers {
namespace {

struct Checkout {
  std::string commit;
  std::vector<std::string> branches;
  std::set<std::string> repositories;
};

struct BuildCheckouts {
  std::vector<Checkout> all;
  std::string branch_head;  // which a multibranch project states
  std::set<std::string> library_versions;
};

// "acme/app" for https://host/acme/app and git@host:acme/app.git.
std::string repository_path(const std::string& address) {
  static const Pattern last_two(R"(([^/:]+/[^/]+?)(?:\.git)?/?$)");
  return to_lower(last_two.capture(address).value_or(address));
}

// Jenkins names a second remote "origin1".
std::string plain_branch(const std::string& name) {
  static const Pattern remote(R"(^((refs/)?remotes/[^/]+/|refs/heads/|origin\d*/|\*/))");
  return remote.replace_all(name, "");
}

BuildCheckouts checkouts_of(const Json& build) {
  BuildCheckouts found;
  for (const Json& action : json_list(build, "actions")) {
    if (const Json& revision = json_at(action, "lastBuiltRevision"); revision.is_object()) {
      Checkout& checkout = found.all.emplace_back(Checkout{.commit = json_text(revision, "SHA1")});
      for (const Json& branch : json_list(revision, "branch")) {
        checkout.branches.push_back(json_text(branch, "name"));
      }
      for (const Json& remote : json_list(action, "remoteUrls")) {
        checkout.repositories.insert(repository_path(remote.is_string() ? remote.get<std::string>() : ""));
      }
    }
    if (found.branch_head.empty()) {
      found.branch_head = json_text(json_at(action, "revision"), "hash");
    }
    for (const Json& library : json_list(action, "libraries")) {
      found.library_versions.insert(json_text(library, "version"));
    }
  }
  return found;
}

// The checkouts that may be the job's own, by the best clue that the build has.
std::vector<Checkout> candidates_among(const BuildCheckouts& found, const std::string& repository) {
  const auto those = [&](const auto& condition) {
    std::vector<Checkout> chosen;
    std::ranges::copy_if(found.all, std::back_inserter(chosen), condition);
    return chosen;
  };
  if (std::vector<Checkout> named = those([&](const Checkout& each) { return each.repositories.contains(repository); });
      !named.empty()) {
    named.resize(1);
    return named;
  }
  if (!found.branch_head.empty()) {
    const std::vector<Checkout> at_head = those([&](const Checkout& each) { return each.commit == found.branch_head; });
    return at_head.empty() ? std::vector{Checkout{.commit = found.branch_head}} : at_head;
  }
  // A library's checkout has its version for a branch, while a job's own has the remote in front.
  return those([&](const Checkout& each) {
    return each.branches.empty() || !found.library_versions.contains(each.branches.front());
  });
}

// A checkout of a commit that is no branch's tip is on "detached", which says nothing.
bool may_be_of_branch(const Checkout& checkout, const std::string& branch) {
  return checkout.branches.empty() || std::ranges::any_of(checkout.branches, [&](const std::string& name) {
           return name == "detached" || name == branch || plain_branch(name) == plain_branch(branch);
         });
}

}  // namespace

OwnCheckout own_checkout(const Json& build, const std::string& repository, const std::string& branch) {
  const std::vector<Checkout> candidates = candidates_among(checkouts_of(build), repository_path(repository));
  if (candidates.empty()) {
    return {};
  }
  const std::string& commit = candidates.front().commit;
  const bool is_certain = std::ranges::all_of(candidates, [&](const Checkout& each) { return each.commit == commit; });
  const auto may_be_ours = [&](const Checkout& each) { return may_be_of_branch(each, branch); };
  return {.commit = is_certain ? commit : "",
          .is_of_other_branch = !branch.empty() && std::ranges::none_of(candidates, may_be_ours)};
}

}  // namespace regressbot::fetchers
