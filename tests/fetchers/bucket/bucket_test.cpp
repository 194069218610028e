#include <set>

#include "core/url.h"
#include "fetchers/bucket/aws_signature.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

// Answers as GCS under /storage, and under /ci as S3 does to a key that may list only the job's folder.
struct Bucket {
  void put(const std::string& name, const std::string& bytes) {
    const auto paused = server.pause();
    objects["logs/job/" + name] = bytes;
  }

  void start(const std::string& build) {
    put(build + "/started.json", R"({"timestamp":1796120000,"repo-commit":"abcdef12"})");
  }

  void finish(const std::string& build, const std::string& outcome = R"("passed":true)") {
    start(build);
    put(build + "/finished.json", fmt::format(R"({{"timestamp":1796121000,{}}})", outcome));
  }

  // One name a page, in the order of names.
  Answer list(const Received& request, bool is_s3) const {
    const std::string prefix = request.parameter("prefix");
    std::set<std::string> names;
    for (const auto& [name, bytes] : objects) {
      const size_t slash = request.parameter("delimiter") == "/" ? name.find('/', prefix.size()) : std::string::npos;
      if (name.starts_with(prefix)) {
        names.insert(slash == std::string::npos ? name : name.substr(0, slash + 1));
      }
    }
    const auto name = names.upper_bound(request.parameter(is_s3 ? "continuation-token" : "pageToken"));
    if (name == names.end()) {
      return {.body = is_s3 ? "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>" : "{}"};
    }
    const bool is_folder = name->ends_with('/');
    if (!is_s3) {
      return {.body = fmt::format(fmt::runtime(is_folder ? R"({{"prefixes":["{0}"],"nextPageToken":"{0}"}})"
                                                         : R"({{"items":[{{"name":"{0}"}}],"nextPageToken":"{0}"}})"),
                                  *name)};
    }
    const std::string xml = fmt::format(
        R"(<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/"><Prefix>{0}</Prefix><IsTruncated>true</IsTruncated><{1}><{2}>{3}</{2}></{1}><NextContinuationToken>{4}</NextContinuationToken>{5}</ListBucketResult>)",
        prefix, is_folder ? "CommonPrefixes" : "Contents", is_folder ? "Prefix" : "Key",
        encodes_keys ? replace_all(percent_encode(*name), "%20", "+") : *name, *name,
        encodes_keys ? "<EncodingType>url</EncodingType>" : "");
    return {.body = cuts_listings ? xml.substr(0, xml.size() - 20) : xml};
  }

  Answer answer(const Received& request) const {
    const bool is_s3 = request.path.starts_with("/ci/");
    const std::string base = is_s3 ? "/ci/" : "/storage/v1/b/ci/o/";
    if (request.path.size() <= base.size()) {
      return list(request, is_s3);
    }
    const auto object = objects.find(percent_decode(request.path.substr(base.size())));
    return object == objects.end() ? Answer{.status = is_s3 ? 403 : 404} : Answer{.body = object->second};
  }

  std::string settings(std::string_view scheme, std::string_view more = "") const {
    return fmt::format("type = 'bucket'\nurl = '{}://ci/logs/job'\napi = '{}'\n{}", scheme, server.url(), more);
  }

  std::map<std::string, std::string> objects;
  std::atomic<bool> encodes_keys = true;
  std::atomic<bool> cuts_listings = false;
  LoopbackServer server{[this](const Received& request) { return answer(request); }};
};

TEST_CASE_FIXTURE(Bucket, "Prow's builds are taken in the order of their numbers once they have finished") {
  std::string scheme;
  SUBCASE("GCS") { scheme = "gs"; }
  SUBCASE("S3") { scheme = "s3"; }
  put("latest-build.txt", "12");
  finish("8", R"("result":"FAILURE")");
  finish("9");
  put("9/artifacts/junit_01.xml", junit_of("P"));
  finish("10", R"("passed":false)");
  put("10/artifacts/arm 64/junit_01.xml", junit_of("F"));
  put("10/artifacts/other.xml", junit_of("FF"));
  finish("11", R"("passed":false,"result":"ABORTED")");
  start("12");
  put("12/artifacts/a/test.xml", junit_of("P"));
  Watcher watcher(settings(scheme, "variant = 'artifacts/(.+)/'\nresults_url = 'https://prow.example/view/job/'"));
  REQUIRE_MESSAGE(watcher.poll() == "8h! 9h 10h", watcher.error);
  CHECK(watcher.last_results() == "arm 64:t1=failed");
  CHECK(watcher.runs[2].commit == "abcdef12");
  CHECK(watcher.runs[2].url == "https://prow.example/view/job/10");
  CHECK(watcher.runs[2].time == TimePoint(std::chrono::seconds(1'796'120'000)));
  finish("12");
  CHECK(watcher.poll() == "12");
}

TEST_CASE_FIXTURE(Bucket, "a build's files are all fetched before room is asked for to read them") {
  finish("1");
  put("1/junit_1.xml", junit_of("P"));
  put("1/junit_2.xml", junit_of("F"));
  Watcher watcher(settings("gs"));
  size_t room = 0;
  watcher.wait_for_room = [&](size_t bytes, const std::stop_token&) {
    CHECK_CONTAINS(server.requests().back().path, "junit_2.xml");
    room = bytes;
  };
  REQUIRE(watcher.poll() == "1");
  CHECK(watcher.last_results() == "t1=passed t1=failed");
  CHECK(room == junit_of("P").size() + junit_of("F").size());
}

TEST_CASE_FIXTURE(Bucket, "an aborted build is passed over, judged or broken, as its prowjob.json explains") {
  const auto abort_build = [&](const std::string& build, std::string_view description) {
    finish(build, R"("passed":false,"result":"aborted")");
    put(build + "/prowjob.json", fmt::format(R"({{"status":{{"description":"{}"}}}})", description));
  };
  abort_build("1", "Aborted as the newer version of this job is running.");
  put("1/junit.xml", junit_of("F"));
  abort_build("2", "Pod running timeout.");
  abort_build("3", "Job triggered.");
  finish("4", R"("result":"ABORTED")");
  put("4/junit.xml", junit_of("F"));
  Watcher watcher(settings("gs"));
  REQUIRE(watcher.poll() == "2h! 4h");
  CHECK(watcher.runs[0].breakage == "the job timed out and left no test results");
  CHECK_FALSE(watcher.runs[1].report.complete);
}

TEST_CASE_FIXTURE(Bucket, "reports that are uploaded just after finished.json still count") {
  Watcher watcher(settings("gs"));
  put("1/finished.json", R"({"timestamp":1796126399.5,"passed":false})");
  CHECK(watcher.poll() == "");
  put("1/junit_1.xml", junit_of("P", "early"));
  CHECK(watcher.poll() == "1");
  CHECK(watcher.poll() == "");
  put("1/junit_2.xml", junit_of("F", "late"));
  watcher.clock.advance(std::chrono::minutes(5));
  REQUIRE(watcher.poll() == "1a");
  CHECK(watcher.last_results() == "t1=passed t1=failed");
  const size_t before = server.requests().size();
  CHECK(watcher.poll() == "");
  CHECK(server.requests().size() == before + 2);
}

TEST_CASE_FIXTURE(Bucket, "folders that hold the same tests are variants, whether or not the server encodes keys") {
  SUBCASE("encoded") {}
  SUBCASE("plain") { encodes_keys = false; }
  finish("1");
  put("1/artifacts/clang++/junit_1.xml", junit_of("P"));
  put("1/artifacts/g++ 12/junit_1.xml", junit_of("F"));
  Watcher watcher(settings("s3"));
  REQUIRE_MESSAGE(watcher.poll() == "1", watcher.error);
  CHECK(watcher.last_results() == "clang++:t1=passed g++ 12:t1=failed");
}

TEST_CASE_FIXTURE(Bucket, "cases of one name in two suites of a Bazel target stay apart") {
  finish("1");
  put("1/logs.zip", zip_of({{"bazel-testlogs/a/t/test.xml",
                             "<testsuites>" + junit_of("P", "Cart") + junit_of("FP", "Login") + "</testsuites>"}}));
  Watcher watcher(settings("gs", "artifacts = ['*.zip']"));
  REQUIRE_MESSAGE(watcher.poll() == "1", watcher.error);
  CHECK(watcher.last_results() == "Cart.t1=passed Login.t1=failed t2=passed");
}

TEST_CASE_FIXTURE(Bucket, "a build that never finishes is given up after two days") {
  start("1");
  Watcher watcher(settings("gs"));
  watcher.clock.advance(std::chrono::days(3));
  watcher.poll();
  const size_t before = server.requests().size();
  watcher.poll();
  CHECK(server.requests().size() == before + 2);
}

TEST_CASE_FIXTURE(Bucket, "requests to S3 are signed, and a listing that is cut off is an error") {
  finish("1");
  cuts_listings = true;
  Watcher watcher(settings(
      "s3", "access_key = 'AKID'\nsecret_key = 'secret-key'\nsession_token = 'session-1'\nregion = 'eu-west-1'"));
  CHECK(watcher.poll() == "");
  CHECK_CONTAINS(watcher.error, server.url("/ci/"));
  CHECK_CONTAINS(server.requests().at(0).header("Authorization"),
                 "Credential=AKID/20261201/eu-west-1/s3/aws4_request,"
                 "SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token,");
}

TEST_CASE("the signature is that of the example in Amazon's documentation") {
  HttpRequest request{.url = "https://examplebucket.s3.amazonaws.com/?prefix=J&max-keys=2"};
  fetchers::sign_s3_request(request,
                            {.access_key = "AKIAIOSFODNN7EXAMPLE",
                             .secret_key = Secret("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
                             .region = "us-east-1"},
                            *parse_time("2013-05-24"));
  CHECK_CONTAINS(header_value(request.headers, "Authorization"),
                 "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

TEST_CASE_FIXTURE(Bucket, "the program tells of a test that breaks in a bucket") {
  put("1/artifacts/junit.xml", junit_of("PP"));
  finish("1");
  const Watcher watcher(settings("gs"));
  CHECK(watcher.told_by_program() == "");
  put("2/artifacts/junit.xml", junit_of("PF"));
  finish("2", R"("passed":false)");
  CHECK_CONTAINS(watcher.told_by_program(), "t2 is failing");
}

}  // namespace
}  // namespace regressbot::testing
