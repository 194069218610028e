// The `bucket` source: a folder for each build in GCS or S3, as Prow lays them out.

#include <algorithm>

#include <fmt/core.h>

#include "core/json.h"
#include "core/text.h"
#include "core/url.h"
#include "fetchers/bucket/object_store.h"
#include "fetchers/ci/artifacts.h"
#include "fetchers/ci/builds.h"
#include "fetchers/polling.h"
#include "fetchers/source_types.h"
#include "fetchers/web/client.h"
#include "fetchers/web/downloads.h"

namespace regressbot::fetchers {
namespace {

constexpr int most_bucket_pages = 1000;

// A build whose pod died never gets its finished.json.
constexpr Duration longest_build = std::chrono::hours(48);

struct BucketAddress {
  bool is_s3 = false;
  std::string bucket;
  std::string prefix;  // empty, or ending in a slash
};

BucketAddress read_bucket_address(const config::Table& table) {
  static const Pattern address("^(?:gs|s3)://([a-z0-9][a-z0-9._-]*)(?:/|$)");
  const std::string url = table.require(&config::Table::text, "url");
  const std::optional<std::string> bucket = address.capture(url);
  if (!bucket) {
    table.fail("url", "must be the folder that holds a job's builds, such as gs://bucket/logs/job or s3://bucket/job");
  }
  const std::string prefix = address.replace_all(url, "");
  return {url.starts_with("s3"), *bucket, prefix.empty() || prefix.ends_with('/') ? prefix : prefix + "/"};
}

std::optional<TimePoint> time_of_mark(const Json& mark) {
  const std::optional<int64_t> seconds = json_integer(mark, "timestamp");
  constexpr int64_t year_5000 = 95'617'584'000;
  return seconds > 0 && seconds < year_5000 ? std::optional(TimePoint(std::chrono::seconds(*seconds))) : std::nullopt;
}

// Takes the first field that looks like a hash, as `revision` is often a branch's name.
std::string commit_in(const Json& started, const Json& finished) {
  static const Pattern hash("^[0-9a-f]{7,64}$");
  for (const std::string& text :
       {json_text(started, "repo-commit"), json_text(finished, "revision"), json_text(started, "repo-version")}) {
    if (hash.found_in(text)) {
      return text;
    }
  }
  return "";
}

class BucketFetcher final : public BuildFetcher {
 public:
  BucketFetcher(const config::Source& source, const FetchEnv& env)
      : BuildFetcher(source, source.table.require(&config::Table::text, "url")),
        address_(read_bucket_address(source.table)),
        pages_(without_credentials(read_base_url(source.table, "results_url", ""))),
        artifacts_(source.table, env.limits, {"junit*.xml", "test.xml"}),
        clock_(env.clock),
        wait_for_room_(env.wait_for_room),
        store_((address_.is_s3 ? open_s3 : open_gcs)(address_.bucket, source.table, env)) {}

 private:
  ObjectStore::Listing list_whole(ObjectStore::Query query, const std::stop_token& stop) const {
    ObjectStore::Listing whole;
    for (int pages = 0; pages < most_bucket_pages; ++pages) {
      ObjectStore::Listing page = store_->list(query, stop);
      std::ranges::move(page.folders, std::back_inserter(whole.folders));
      std::ranges::move(page.objects, std::back_inserter(whole.objects));
      if (page.next.empty()) {
        return whole;
      }
      query.page = page.next;
    }
    throw UnavailableError(fmt::format("{}/{}: the list goes on for more than {}", address_.bucket, query.prefix,
                                       count_of(most_bucket_pages, "page")));
  }

  // Buckets list by name, 10 before 9, so the newest build can be on any page.
  BuildPage list_builds(const std::string& /*page*/, const std::stop_token& stop) override {
    static const Pattern build_folder("(?:^|/)([0-9][^/]*)/$");
    BuildPage page;
    for (const std::string& folder : list_whole({.prefix = address_.prefix, .stops_at_slash = true}, stop).folders) {
      if (const std::optional<std::string> id = build_folder.capture(folder)) {
        const std::string link =
            pages_.empty() ? "" : pages_ + (pages_.ends_with('/') ? "" : "/") + percent_encode(*id);
        page.builds.push_back({.key = *id, .address = folder, .run = {.id = *id, .url = link}});
      }
    }
    return page;
  }

  Readiness read_build(Build& build, const std::stop_token& stop) override {
    const Json finished = parse_json_or_null(store_->read(build.address + "finished.json", stop).value_or(""));
    const Json started = parse_json_or_null(store_->read(build.address + "started.json", stop).value_or(""));
    Run& run = build.run;
    run.time = time_of_mark(started) ? time_of_mark(started) : time_of_mark(finished);
    if (!time_of_mark(finished)) {
      return run.time && clock_.now() - *run.time > longest_build ? Readiness::nothing : Readiness::not_yet;
    }
    const std::string result = json_text(finished, "result");
    if (result == "ABORTED") {
      return Readiness::nothing;
    }
    const bool passed = json_at(finished, "passed").is_boolean() ? json_flag(finished, "passed") : result == "SUCCESS";
    build.failure = passed ? "" : "the job failed";
    run.commit = commit_in(started, finished);
    run.report = read_artifacts(build.address, stop);
    artifacts_.check_whole(run);
    return Readiness::ready;
  }

  Report read_artifacts(const std::string& folder, const std::stop_token& stop) const {
    Report report;
    Downloads downloads(wait_for_room_);
    std::vector<std::string> names;
    for (const std::string& object : list_whole({.prefix = folder}, stop).objects) {
      const std::string name = object.substr(std::min(folder.size(), object.size()));
      if (!artifacts_.is_wanted(name)) {
        continue;
      }
      if (const std::optional<std::string> bytes = store_->read(object, stop)) {
        downloads.add(*bytes);
        names.push_back(name);
      } else {
        report.complete = false;
      }
    }
    for (const std::string& name : names) {
      append_report(report, artifacts_.read(name, downloads.take(stop)));
    }
    return report;
  }

  BucketAddress address_;
  std::string pages_;
  Artifacts artifacts_;
  const Clock& clock_;
  WaitForRoom wait_for_room_;
  std::unique_ptr<ObjectStore> store_;
};

}  // namespace

SourceType bucket_source() {
  return {"bucket",
          with_site_keys({"url", "artifacts", "variant", "results_url", "credentials", "token", "access_key",
                          "secret_key", "session_token", "region", "api", "history"}),
          make_a<BucketFetcher>};
}

}  // namespace regressbot::fetchers
