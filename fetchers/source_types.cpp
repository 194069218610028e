#include "fetchers/source_types.h"

#include <algorithm>

namespace regressbot::fetchers {
namespace {

const SourceType& type_of(const config::Source& source) {
  static const std::vector<SourceType> types{
      page_source(),    directory_source(), command_source(),        {.name = "push"}, resultstore_source(),
      jenkins_source(), gitlab_source(),    github_actions_source(), bucket_source(),
  };
  std::vector<std::string> names;
  std::ranges::transform(types, std::back_inserter(names), &SourceType::name);
  return *std::ranges::find(types, source.table.one_of("type", names).value_or(""), &SourceType::name);
}

}  // namespace

void check_source_keys(const config::Source& source) {
  std::vector<std::string> known = config::common_source_keys();
  std::ranges::copy(type_of(source).keys, std::back_inserter(known));
  source.table.allow_only(known);
}

std::unique_ptr<Fetcher> make_fetcher(const config::Source& source, const FetchEnv& env) {
  check_source_keys(source);
  const SourceType& type = type_of(source);
  return type.make == nullptr ? nullptr : type.make(source, env);
}

std::unique_ptr<Fetcher> make_pull_request_fetcher(const config::Source& source, const FetchEnv& env) {
  check_source_keys(source);  // only a type that can poll them has the key
  return source.table.flag("pull_requests").value_or(false) ? type_of(source).make_for_pull_requests(source, env)
                                                            : nullptr;
}

}  // namespace regressbot::fetchers
