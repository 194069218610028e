#include "fetchers/web/report.h"
#include "tests/fetchers/watcher.h"

namespace regressbot::testing {
namespace {

struct PageSite {
  void set(const std::string& path, Answer answer) {
    const auto paused = server.pause();
    answers[path] = std::move(answer);
  }

  std::string settings(const std::vector<std::string>& paths, const std::string& more = "") const {
    std::string urls;
    for (const std::string& path : paths) {
      urls += fmt::format("'{}', ", server.url(path));
    }
    return fmt::format("type = 'page'\nurls = [{}]\n{}", urls, more);
  }

  std::map<std::string, Answer> answers;
  LoopbackServer server{[this](const Received& request) {
    const Answer answer = answers.contains(request.path) ? answers[request.path] : Answer{.status = 404};
    const std::string etag = header_value(answer.headers, "ETag");
    return !etag.empty() && etag == request.header("If-None-Match") ? Answer{.status = 304} : answer;
  }};
};

TEST_CASE_FIXTURE(PageSite, "a page is a new run when its rows differ from those of the last poll") {
  Watcher watcher(settings({"/a"}));
  set("/a", {.body = page_of("PP", 1)});
  CHECK(watcher.poll() == "#");
  CHECK(watcher.runs[0].url == server.url("/a"));
  CHECK_FALSE(watcher.runs[0].selective);
  set("/a", {.body = "Refreshed at noon\n" + page_of("PP", 1)});
  CHECK(watcher.poll() == "");
  set("/a", {.body = page_of("PP", 2)});
  CHECK(watcher.poll() == "#");
  set("/a", {.body = page_of("PP", 1)});
  CHECK(watcher.poll() == "#");
  CHECK(watcher.error == "");
}

TEST_CASE_FIXTURE(PageSite, "a report in another format is a new run when its bytes change") {
  Watcher watcher(settings({"/junit.xml"}));
  set("/junit.xml", {.body = junit_of("P")});
  CHECK(watcher.poll() == "#");
  CHECK(watcher.poll() == "");
  set("/junit.xml", {.body = junit_of("P") + "<!-- later -->"});
  CHECK(watcher.poll() == "#");
}

TEST_CASE_FIXTURE(PageSite, "a run holds only the pages that changed, and a failing page holds back no other") {
  Watcher watcher(settings({"/a", "/b"}));
  set("/a", {.body = page_of("P", 1, "//app:a")});
  set("/b", {.body = page_of("P", 1, "//app:b")});
  REQUIRE(watcher.poll() == "#");
  CHECK_FALSE(watcher.runs[0].selective);

  set("/a", {.body = "<html><form>Sign in <input type='password'></form></html>"});
  set("/b", {.body = page_of("F", 2, "//app:b")});
  REQUIRE(watcher.poll() == "#");
  CHECK(watcher.runs[0].selective);
  CHECK(is_complete(watcher.runs[0].report));
  CHECK(watcher.runs[0].report.targets.at(0).url == server.url("/b"));
  CHECK(watcher.runs[0].url.empty());
  CHECK(watcher.last_results() == "t1=failed");
  CHECK_CONTAINS(watcher.error, server.url("/a"));

  set("/a", {.body = page_of("P", 1, "//app:a")});
  CHECK(watcher.poll() == "");
  CHECK(watcher.error == "");
}

TEST_CASE_FIXTURE(PageSite, "every URL is fetched before room is asked for to read them") {
  set("/a", {.body = junit_of("P", "a")});
  set("/b", {.body = junit_of("F", "b")});
  Watcher watcher(settings({"/a", "/b"}));
  size_t room = 0;
  watcher.wait_for_room = [&](size_t bytes, const std::stop_token&) {
    CHECK(server.requests().size() == 2);
    room = bytes;
  };
  REQUIRE(watcher.poll() == "#");
  CHECK(room == junit_of("P", "a").size() + junit_of("F", "b").size());
}

TEST_CASE_FIXTURE(PageSite, "a target that is spread over several URLs is incomplete when only one of them changed") {
  Watcher watcher(settings({"/a", "/b"}));
  set("/a", {.body = junit_of("P")});
  set("/b", {.body = junit_of("PP")});
  watcher.poll();
  set("/a", {.body = junit_of("F")});
  REQUIRE(watcher.poll() == "#");
  CHECK_FALSE(is_complete(watcher.runs[0].report));
}

TEST_CASE_FIXTURE(PageSite, "polls are conditional, unless the page changed in the very second that it was fetched") {
  const std::string noon = "Tue, 01 Dec 2026 12:00:00 GMT";
  Watcher watcher(settings({"/a"}));
  set("/a", {.body = page_of("P"), .headers = {{"ETag", "v1"}, {"Last-Modified", noon}, {"Date", noon}}});
  watcher.poll();
  set("/a", {.body = page_of("F"), .headers = {{"ETag", "v1"}, {"Last-Modified", noon}}});
  CHECK(watcher.poll() == "#");
  CHECK(watcher.poll() == "");
  CHECK(watcher.error == "");
  CHECK(server.requests().back().header("If-None-Match") == "v1");
  CHECK(server.requests().back().header("If-Modified-Since") == noon);
}

TEST_CASE_FIXTURE(PageSite, "next-page links are followed, and a change on a later page is a new run") {
  const auto html = [](std::string_view status, std::string_view test, std::string_view footer) {
    return fmt::format(
        "<html><table><tr><th>Status</th><th>Test</th><th>Run time</th></tr>"
        "<tr><td>{}</td><td>{}</td><td>1s</td></tr></table><p>{}</p></html>",
        status, test, footer);
  };
  Watcher watcher(settings({"/one"}));
  set("/one",
      {.body = html("Passed", "t1", "1 - 1 of 2 <a rel='next' href='two'>Next</a>"), .headers = {{"ETag", "1"}}});
  set("/two", {.body = html("Passed", "t2", "2 - 2 of 2 <a rel='next' href='one'>Next</a>")});
  REQUIRE(watcher.poll() == "#");
  CHECK(watcher.runs[0].report.targets.size() == 1);
  CHECK(is_complete(watcher.runs[0].report));
  set("/two", {.body = html("Failed", "t2", "2 - 2 of 2")});
  REQUIRE(watcher.poll() == "#");
  CHECK(watcher.last_results() == "t1=passed t2=failed");

  CurlHttp http;
  CHECK(count_cases(fetchers::read_url(server.url("/one"), {}, http, watcher.clock)) == 2);
}

TEST_CASE_FIXTURE(PageSite, "a report at a URL keeps all its targets, so that they count against the limit") {
  const std::string suite = "<testsuite name='s'><testcase name='t'/></testsuite>";
  const std::string page = "<testsuites>" + suite + suite + suite + "</testsuites>";
  set("/one", {.body = page, .headers = {{"Link", "<two>; rel=\"next\""}}});
  set("/two", {.body = page});
  CurlHttp http;
  Watcher watcher(settings({"/one"}));
  const formats::ReadOptions options{.take_target = [](const Target&) { FAIL_CHECK("a target was handed over"); }};
  CHECK(count_cases(fetchers::read_url(server.url("/one"), options, http, watcher.clock)) == 6);
}

TEST_CASE_FIXTURE(PageSite, "each matching link of an index is a run") {
  Watcher watcher(settings({"/runs/"}, "follow = '\\.txt$'\nhistory = 2"));
  std::string index = "<html><a href='../'>up</a>";
  const auto publish = [&](int number) {
    index += fmt::format("<a href='{0}.txt'>{0}</a>", number);
    set("/runs/", {.body = index});
    set(fmt::format("/runs/{}.txt", number), {.body = page_of("P", number, "")});
  };
  for (const int number : {10, 8, 9}) {
    publish(number);
  }
  REQUIRE(watcher.poll() == "9.txth 10.txth");
  CHECK(watcher.runs[0].report.targets.at(0).name == "ci");
  publish(11);
  CHECK(watcher.poll() == "11.txt");
  CHECK(watcher.poll() == "");
  set("/runs/", {.body = "<html>Sign in</html>"});
  watcher.poll();
  CHECK_CONTAINS(watcher.error, "no link matches");
}

TEST_CASE_FIXTURE(PageSite, "credentials follow a redirect only within their own origin, and are in no error") {
  LoopbackServer elsewhere([](const Received&) { return Answer{.status = 403}; });
  set("/a", {.status = 302, .headers = {{"Location", "b"}}});
  set("/b", {.status = 307, .headers = {{"Location", elsewhere.url("/c?signature=hush-hush")}}});
  Watcher watcher(settings({"/a?token=in-the-query"}, "token = 'in-a-header'\nheaders = {X-Team = 'blue'}"));
  watcher.poll();
  CHECK(server.requests().at(1).header("Authorization") == "Bearer in-a-header");
  CHECK(server.requests().at(1).header("X-Team") == "blue");
  CHECK(elsewhere.requests().at(0).header("Authorization") == "");
  CHECK(elsewhere.requests().at(0).header("X-Team") == "");
  CHECK(watcher.error == fmt::format("{}: HTTP 403 after a redirect to {}, which is sent no credentials",
                                     server.url("/a"), elsewhere.url()));
}

TEST_CASE_FIXTURE(PageSite, "a server that misbehaves gives an error that names the URL, and never a run") {
  const std::string page = page_of("PPPP");
  const std::vector<std::pair<Answer, std::string>> faults{
      {{.fault = Fault::hang}, "timed out"},
      {{.body = page, .fault = Fault::drip}, "timed out"},
      {{.fault = Fault::reset}, ""},
      {{.body = page, .fault = Fault::cut_off}, "partial"},
      {{.body = page, .fault = Fault::endless}, "(max_size)"},
      {{.status = 302, .headers = {{"Location", "/a"}}}, "redirected more than 10 times"},
      {{.status = 302, .headers = {{"Location", "ftp://127.0.0.1/"}}}, "HTTP 302"},
      {{.status = 304}, "HTTP 304"},
      {{.status = 500, .body = page}, "HTTP 500"},
      {{.body = ""}, "empty"},
  };
  for (const auto& [answer, cause] : faults) {
    Watcher watcher(
        settings({"/a"}, fmt::format("max_size = '1MB'\ntimeout = '{}'", cause == "timed out" ? "100ms" : "1m")));
    set("/a", answer);
    CHECK(watcher.poll() == "");
    CHECK_CONTAINS(watcher.error, server.url("/a"));
    CHECK_CONTAINS(watcher.error, cause);
  }
}

TEST_CASE("a brief fault is retried at once, and a long Retry-After is passed on") {
  std::vector<Answer> answers{{.status = 429, .headers = {{"Retry-After", "600"}}},
                              {.body = page_of("P")},
                              {.status = 429, .headers = {{"Retry-After", "3"}}},
                              {.status = 503}};
  const LoopbackServer server([&](const Received&) {
    Answer answer = answers.back();
    answers.pop_back();
    return answer;
  });
  Watcher watcher(fmt::format("type = 'page'\nurl = '{}'", server.url("/a")));
  CHECK(watcher.poll() == "#");
  CHECK(watcher.clock.uptime() > std::chrono::seconds(3));
  CHECK(watcher.poll() == "");
  CHECK(watcher.retry_after == std::chrono::minutes(10));
}

}  // namespace
}  // namespace regressbot::testing
