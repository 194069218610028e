#include <algorithm>

#include <fmt/core.h>

#include "core/text.h"
#include "core/url.h"
#include "fetchers/bucket/aws_signature.h"
#include "fetchers/bucket/object_store.h"
#include "fetchers/formats/scan/xml_values.h"
#include "fetchers/web/client.h"

namespace regressbot::fetchers {
namespace {

std::string s3_region(const config::Table& table) { return table.text("region").value_or("us-east-1"); }

// A bucket with a dot in its name does not fit the certificate of a host named after it.
std::string s3_bucket_url(const std::string& bucket, const config::Table& table) {
  const std::string host = fmt::format("s3.{}.amazonaws.com", s3_region(table));
  return table.has("api") || contains(bucket, ".")
             ? fmt::format("{}/{}", table.base_url("api", "https://" + host), bucket)
             : fmt::format("https://{}.{}", bucket, host);
}

RemoteSite s3_site(const config::Table& table, const FetchEnv& env) {
  RemoteSite site =
      read_site(table, env.limits,
                {.advice = "check `url` and `region`, and give an `access_key` and `secret_key` that may list "
                           "and read objects"});
  if (table.has("access_key") || table.has("secret_key")) {
    const AwsLogin login{.access_key = table.require(&config::Table::text, "access_key"),
                         .secret_key = table.require(&config::Table::secret, "secret_key"),
                         .session_token = table.secret("session_token").value_or(Secret()),
                         .region = s3_region(table)};
    site.authorize = [login, &clock = env.clock](HttpRequest& request, bool /*refused*/) {
      sign_s3_request(request, login, clock.now());
    };
  }
  return site;
}

void decode_keys(std::vector<std::string>& keys) {
  for (std::string& key : keys) {
    key = percent_decode(replace_all(key, "+", " "));
  }
}

class S3 final : public ObjectStore {
 public:
  S3(const std::string& bucket, const config::Table& table, const FetchEnv& env)
      : bucket_(s3_bucket_url(bucket, table)), web_(env, s3_site(table, env), bucket_) {}

  Listing list(const Query& query, const std::stop_token& stop) const override {
    const std::string url = fmt::format("{}/?list-type=2&encoding-type=url&prefix={}{}{}", bucket_,
                                        percent_encode(query.prefix), query.stops_at_slash ? "&delimiter=%2F" : "",
                                        query.page.empty() ? "" : "&continuation-token=" + percent_encode(query.page));
    Listing listing;
    bool is_listing = false;
    bool is_encoded = false;
    bool is_truncated = false;
    const auto visit = [&](std::string_view path, std::string_view text) {
      if (path == "ListBucketResult/Contents/Key") {
        listing.objects.emplace_back(text);
      } else if (path == "ListBucketResult/CommonPrefixes/Prefix") {
        listing.folders.emplace_back(text);
      } else if (path == "ListBucketResult/NextContinuationToken") {
        listing.next = text;
      }
      is_encoded = is_encoded || (path == "ListBucketResult/EncodingType" && text == "url");
      is_truncated = is_truncated || (path == "ListBucketResult/IsTruncated" && text == "true");
      is_listing = path == "ListBucketResult";
    };
    const std::string body = web_.get(url, stop).reply.body;
    try {
      formats::visit_xml_values(body, {.name = name_of_url(url)}, visit);
    } catch (const InputError& error) {
      throw UnavailableError(error.what());  // S3 sends its 200 before it knows that the listing will be whole
    }
    if (!is_listing) {
      throw UnavailableError(fmt::format("{}: the reply is not a list of objects", name_of_url(url)));
    }
    if (is_truncated && listing.next.empty()) {
      throw UnavailableError(fmt::format("{}: the list is cut short and names no next page", name_of_url(url)));
    }
    // Some servers ignore `encoding-type`, and a "+" or "%" in their keys is just that.
    if (is_encoded) {
      decode_keys(listing.objects);
      decode_keys(listing.folders);
    }
    return listing;
  }

  std::optional<std::string> read(const std::string& name, const std::stop_token& stop) const override {
    const std::string url = fmt::format("{}/{}", bucket_, replace_all(percent_encode(name), "%2F", "/"));
    try {
      return web_.get_if_there(url, stop);
    } catch (const UnavailableError& error) {
      // To a key that may list only one folder, S3 answers 403 for an object that is not there.
      if (!error.retry_after() && std::ranges::count(list({.prefix = name}, stop).objects, name) == 0) {
        return std::nullopt;
      }
      throw;
    }
  }

 private:
  std::string bucket_;
  WebClient web_;
};

}  // namespace

std::unique_ptr<ObjectStore> open_s3(const std::string& bucket, const config::Table& table, const FetchEnv& env) {
  return std::make_unique<S3>(bucket, table, env);
}

}  // namespace regressbot::fetchers
