#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "fetchers/fetcher.h"

namespace regressbot::fetchers {

// A bucket in Google Cloud Storage or S3.
class ObjectStore {
 public:
  struct Query {
    std::string prefix;
    bool stops_at_slash = false;  // gives the folders that are right below the prefix, and not what they hold
    std::string page;
  };

  struct Listing {
    std::vector<std::string> folders;  // whole names, each ending in a slash
    std::vector<std::string> objects;
    std::string next;  // the `page` that follows; empty at the end
  };

  virtual ~ObjectStore() = default;

  virtual Listing list(const Query& query, const std::stop_token& stop) const = 0;

  // Nothing if there is no such object.
  virtual std::optional<std::string> read(const std::string& name, const std::stop_token& stop) const = 0;
};

std::unique_ptr<ObjectStore> open_gcs(const std::string& bucket, const config::Table& table, const FetchEnv& env);
std::unique_ptr<ObjectStore> open_s3(const std::string& bucket, const config::Table& table, const FetchEnv& env);

}  // namespace regressbot::fetchers
