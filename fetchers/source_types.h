#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fetchers/fetcher.h"

namespace regressbot::fetchers {

// One kind of source. Each is defined in the file of its name and listed in source_types.cpp.
struct SourceType {
  std::string name;
  std::vector<std::string> keys;  // beside config::common_source_keys()
  std::unique_ptr<Fetcher> (*make)(const config::Source&, const FetchEnv&) = nullptr;
  std::unique_ptr<Fetcher> (*make_for_pull_requests)(const config::Source&, const FetchEnv&) = nullptr;
};

template <typename Kind>
std::unique_ptr<Fetcher> make_a(const config::Source& source, const FetchEnv& env) {
  return std::make_unique<Kind>(source, env);
}

SourceType page_source();
SourceType directory_source();
SourceType command_source();
SourceType resultstore_source();
SourceType jenkins_source();
SourceType gitlab_source();
SourceType github_actions_source();
SourceType bucket_source();

}  // namespace regressbot::fetchers
