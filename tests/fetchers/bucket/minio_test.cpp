// The `bucket` source against a real S3 server. The objects are put there by curl, which has a signer of its own.

#include "core/url.h"
#include "tests/fetchers/watcher.h"
#include "tests/support/process.h"

namespace regressbot::testing {
namespace {

bool lacks_minio() { return run_process({.arguments = {"sh", "-c", "command -v minio"}}).status != 0; }

class Minio {
 public:
  static constexpr std::string_view login = "access_key = 'tester'\nsecret_key = 'not/a+real=secret'\n";

  Minio() {
    CurlHttp http;
    const auto is_ready = [&] { return http.send({.url = url("/minio/health/cluster")}).ok(); };
    REQUIRE_MESSAGE(eventually([&] { return !server_.is_running() || is_ready(); }), server_.err());
    REQUIRE_MESSAGE(server_.is_running(), server_.out(), server_.err());
    put_at("/builds", "");
  }

  // `path` may hold a range, such as [1-9], for as many requests.
  void put_at(const std::string& path, const std::string& bytes, const std::string& header = "Accept: */*") const {
    folder_.write("body", bytes);
    const Ended curl =
        run_process({.arguments = {"curl", "--silent", "--show-error", "--fail-with-body", "--noproxy", "*",
                                   "--request", "PUT", "--aws-sigv4", "aws:amz:eu-north-1:s3", "--user",
                                   "tester:not/a+real=secret", "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                                   "--header", header, "--data-binary", "@body", url(path)},
                     .folder = folder_.path()});
    REQUIRE_MESSAGE(curl.status == 0, curl.err, curl.out);
  }

  void put(const std::string& key, const std::string& bytes, const std::string& header = "Accept: */*") const {
    put_at("/builds/" + replace_all(percent_encode(key), "%2F", "/"), bytes, header);
  }

  void finish(const std::string& build, bool passed = true) const {
    put(build + "/finished.json", fmt::format(R"({{"timestamp":1700000000,"passed":{}}})", passed));
  }

  // Signatures hold the time, so the watcher's clock is set to the real one.
  std::unique_ptr<Watcher> watch(std::string_view job, std::string_view more = login) const {
    auto watcher = std::make_unique<Watcher>(fmt::format(
        "type = 'bucket'\nurl = 's3://builds/{}'\nregion = 'eu-north-1'\napi = '{}'\n{}", job, url(""), more));
    watcher->clock.jump(SystemClock().now() - watcher->clock.now());
    return watcher;
  }

 private:
  std::string url(std::string_view path) const { return fmt::format("http://{}{}", address_, path); }

  Scratch folder_;
  std::string address_ = fmt::format("127.0.0.1:{}", free_port());
  Process server_{{.arguments = {"minio", "server", "--quiet", "--address", address_, "--certs-dir", "certs", "data"},
                   .folder = folder_.path(),
                   .environment = {{"HOME", folder_.path().string()},
                                   {"MINIO_ROOT_USER", "tester"},
                                   {"MINIO_ROOT_PASSWORD", "not/a+real=secret"},
                                   {"MINIO_SITE_REGION", "eu-north-1"},
                                   {"MINIO_BROWSER", "off"},
                                   {"MINIO_UPDATE", "off"}}}};
};

void check_odd_keys(const Minio& minio) {
  minio.put("c++ tests/1/artifacts/größe 100%+a&b=(c)~/junit 1.xml", junit_of("PF"));
  minio.finish("c++ tests/1", false);
  const auto watcher = minio.watch("c++ tests", std::string(Minio::login) + "variant = 'artifacts/(.+)/'");
  REQUIRE_MESSAGE(watcher->poll() == "1", watcher->error);
  CHECK(watcher->last_results() == "größe 100%+a&b=(c)~:t1=passed größe 100%+a&b=(c)~:t2=failed");
}

void check_paging(const Minio& minio) {
  minio.put_at("/builds/paged/9/artifacts/[1-1005].log", "log");
  minio.put("paged/9/artifacts/junit.xml", junit_of("P"));
  minio.finish("paged/9");
  minio.put("paged/10/artifacts/junit.xml", junit_of("F"));
  const auto watcher = minio.watch("paged");
  REQUIRE_MESSAGE(watcher->poll() == "9h", watcher->error);
  CHECK(watcher->last_results() == "t1=passed");
  minio.finish("paged/10", false);
  CHECK(watcher->poll() == "10");
}

void check_compressed_and_large_objects(const Minio& minio) {
  const auto gzip = [](const std::string& bytes) { return run_process({.arguments = {"gzip"}, .input = bytes}).out; };
  minio.put("packed/1/junit_1.xml", gzip(junit_of("F")), "Content-Encoding: gzip");
  minio.put("packed/1/junit_2.xml", std::string(200'000, ' '));
  minio.put("packed/1/finished.json", gzip(R"({"timestamp":1700000000,"passed":false})"), "Content-Encoding: gzip");
  const auto watcher = minio.watch("packed", std::string(Minio::login) + "max_size = '100KiB'");
  REQUIRE_MESSAGE(watcher->poll() == "1", watcher->error);
  CHECK(watcher->last_results() == "t1=failed");
  CHECK_CONTAINS(watcher->runs[0].report.warnings.at(0), "left out junit_2.xml");
}

void check_access(const Minio& minio) {
  minio.put("open/1/junit.xml", junit_of("P"));
  minio.finish("open/1");
  const auto mistaken = minio.watch("open", "access_key = 'tester'\nsecret_key = 'wrong-secret'");
  mistaken->poll();
  CHECK_CONTAINS(mistaken->error, "HTTP 403 (SignatureDoesNotMatch); check `url`");
  CHECK_FALSE(contains(mistaken->error, "wrong-secret"));

  const auto stranger = minio.watch("open", "");
  stranger->poll();
  CHECK_CONTAINS(stranger->error, "HTTP 403 (AccessDenied)");
  minio.put_at("/builds?policy=", R"({"Version":"2012-10-17","Statement":[
      {"Effect":"Allow","Principal":"*","Action":"s3:GetObject","Resource":"arn:aws:s3:::builds/open/*"},
      {"Effect":"Allow","Principal":"*","Action":"s3:ListBucket","Resource":"arn:aws:s3:::builds",
       "Condition":{"StringLike":{"s3:prefix":"open/*"}}}]})");
  CHECK_MESSAGE(stranger->poll() == "1", stranger->error);
}

void check_whole_program(const Minio& minio) {
  minio.put("told/1/junit.xml", junit_of("PP"));
  minio.finish("told/1");
  const auto watcher = minio.watch("told");
  CHECK(watcher->told_by_program() == "");
  minio.put("told/2/junit.xml", junit_of("PF"));
  minio.finish("told/2", false);
  CHECK_CONTAINS(watcher->told_by_program(), "t2 is failing");
}

// One case, so that the server starts once.
TEST_CASE("the bucket source reads builds from a real MinIO" * doctest::skip(lacks_minio())) {
  const Minio minio;
  check_odd_keys(minio);
  check_paging(minio);
  check_compressed_and_large_objects(minio);
  check_access(minio);
  check_whole_program(minio);
}

}  // namespace
}  // namespace regressbot::testing
