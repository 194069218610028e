#include "fetchers/formats/readers/page/join.h"
#include "fetchers/formats/scan/links.h"
#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

// Rows `first` to `last` of a target with five.
std::string page_showing(int first, int last, std::string_view label = "//a:b") {
  std::string page = "Target: a:b[0f1e2d3c4b5a69788796]\nStatus\tTest\tStart time\tRun time\n";
  for (int row = first; row <= last; ++row) {
    page += "Passed\tT.t" + std::to_string(row) + "\tMar 3, 9:15 AM\t1s\n";
  }
  return page + std::to_string(first) + " – " + std::to_string(last) + " of 5\n" + std::string(label) +
         " Target status: Passed";
}

TEST_CASE("a page is the same target, with the same digest, however it was saved") {
  const std::string page = fixture("written/page.txt");
  const std::string shouted = replace_all(replace_all(page, "Passed", "PASSED"), "Status\tTest", "STATUS\ttest");
  for (const std::string& saved :
       {fixture("written/page.md"), fixture("written/page-table.html"), fixture("written/page-grid.html"),
        replace_all(page, "\t", " "), replace_all(page, "\t", "    "), replace_all(page, " AM", "\u202FAM"),
        replace_all(page, "\n", "\t\t\n"), replace_all(page, "(shard", "(Shard"), shouted,
        "<html><body><pre>" + page + "</pre></body></html>"}) {
    CAPTURE(saved);
    CHECK(read_bytes(saved) == read_bytes(page));
  }
}

TEST_CASE("columns may come in any order, with or without tabs or a header") {
  for (const char* page :
       {"Run time\tTest\tStatus\n1h 2m\tA.b c\tTimed out\n", "Run time Test Status\n1h 2m A.b c Timed out\n",
        "Test  Status  Run time\nA.b c  Timed out  1h 2m\n", "A.b c\tTimed out\t1h 2m\n"}) {
    INFO(std::string(page));
    CHECK(outline(read_bytes(page)) == "in failed\n A.b c failed 3720s\n");
  }
}

TEST_CASE("the digest follows the rows and their start times, and nothing else") {
  const auto digest = [](const std::string& page) { return read_bytes(page).targets.at(0).rows_digest; };
  const std::string page = fixture("written/page.txt");
  CHECK(digest(page + "\nFetched at 12:01") == digest(page));
  CHECK(digest(replace_all(page, "9:16", "9:17")) != digest(page));
  CHECK(digest(replace_all(page, "250ms", "260ms")) != digest(page));
  CHECK(digest(replace_all(page, "Suppressed", "Passed")) != digest(page));
}

TEST_CASE("a page without a label is named after its file or URL, and has no times") {
  const std::string page =
      "| Passed | A.b (shard 3) | | |\n1 – 1 of 1 check Test case passed |\n| Suppressed | A.c | | |\n";
  const std::string rows = " passed\n A.b passed #3\n A.c skipped\n";
  CHECK(outline(formats::read_report(page, {.name = "saved/ops.txt"})) == "ops" + rows);
  CHECK(outline(formats::read_report(page, {.name = "https://ci.example/my%20ops/?run=4"})) == "my ops" + rows);
  CHECK(outline(formats::read_report(page, {.name = "ops.txt", .target = "given"})) == "given" + rows);
}

TEST_CASE("an unfamiliar status on a page is unknown, never a pass") {
  const Report report = read_bytes(replace_all(page_showing(1, 5), "Passed\tT.t2", "Postponed\tT.t2"));
  CHECK(report.targets.at(0).cases.at(1).status == Status::unknown);
  CHECK_CONTAINS(report.warnings.at(0), "Postponed");
}

TEST_CASE("a page that shows only some of its rows is incomplete") {
  const Target part = read_bytes(page_showing(1, 2)).targets.at(0);
  CHECK_FALSE(part.complete);
  CHECK(part.shown == ShownRows{1, 2, 5});

  const Report scrolled = read_bytes(replace_all(page_showing(1, 2), "1 – 2", "1 – 5"));
  CHECK_FALSE(is_complete(scrolled));
  CHECK_CONTAINS(scrolled.warnings.at(0), "has 2 rows, but its footer says 1 – 5");
}

TEST_CASE("consecutive pages of one target are joined, pasted or saved apart") {
  const Report whole = read_bytes(page_showing(1, 5));
  REQUIRE(is_complete(whole));
  CHECK(read_bytes(page_showing(1, 2) + "\n" + page_showing(3, 4) + page_showing(5, 5)) == whole);
  CHECK(read_bytes(zip_of({{"a.txt", page_showing(3, 5)}, {"b.txt", page_showing(1, 2)}})) == whole);

  Report polled = read_bytes(page_showing(1, 2));
  append_report(polled, read_bytes(page_showing(3, 5)));
  formats::join_pages(polled);
  CHECK(polled == whole);

  CHECK_FALSE(is_complete(read_bytes(page_showing(1, 2) + page_showing(4, 5))));
  CHECK_FALSE(is_complete(read_bytes(page_showing(1, 2) + page_showing(3, 5, "//a:other"))));
}

TEST_CASE("pages pasted into one file are several targets") {
  const Report report = read_bytes(page_showing(1, 5) + fixture("written/page.txt") + "| Passed | A.b | | |\n");
  REQUIRE(report.targets.size() == 3);
  CHECK(report.targets[1] == read_bytes(fixture("written/page.txt")).targets[0]);
  CHECK(report.targets[2].name == "in");
}

TEST_CASE("the page of a target that did not build is a failed target") {
  CHECK(outline(read_bytes("Target: a:b[0f1e]\n0 of 0\n//a:b Target status: Broken")) == "//a:b failed (incomplete)\n");
}

TEST_CASE("what is not a result page is refused with the cause") {
  const std::pair<const char*, const char*> inputs[] = {
      {"<html><title>Sign in - CI</title></html>", "in.txt: a sign-in page (\"Sign in - CI\")"},
      {"<form><input type=password></form>", "a sign-in page"},
      {"<!doctype html><app-root></app-root><script src=a.js></script>", "`command` source"},
      {"<table><tr><th>Status<th>Name<tr><td>Outdated<td>A table of dependencies</table>", "no table of test results"},
      {"Status\tTest\tStart time\tRun time\n", "holds no test results"},
      {"ok  \texample.com/a\t0.1s\nFAIL\texample.com/b\t0.2s\n", "not a test report"},
      {"Error 404\nFailed to load 5s\n", "text that starts with \"Error 404"},
      {" \n", "empty"},
  };
  for (const auto& [input, cause] : inputs) {
    CHECK_CONTAINS(refusal_of(input), cause);
    CHECK_THROWS_AS(read_bytes(input), formats::NotAReport);
  }
  CHECK_CONTAINS(refusal_of(fixture("written/page.txt").substr(0, 200)),
                 "cut off: the page of shop:cart_test stops after 1 row");
}

TEST_CASE("links are found in HTML and Markdown, and only a live one leads to the next page") {
  using Links = std::vector<formats::Link>;
  const auto links = [](std::string_view page) { return formats::find_links(page, {}); };
  CHECK(links("<p><a href='r?a=1&amp;b=2'> Run\n <b>41</b></a> <a name=top>Top</a> <a href=n>Next build</a>") ==
        Links{{"r?a=1&b=2", "Run 41", false}, {"n", "Next build", false}});
  CHECK(links("[Run 41](41.md) ![logo](a.png) [Next page »](2.md \"more\")") ==
        Links{{"41.md", "Run 41", false}, {"2.md", "Next page »", true}});
  for (const char* next : {"<link rel=next href=2>", "<a rel='nofollow next' href=2>2</a>",
                           "<a href=2>next &rsaquo;</a>", "<a href=2 aria-label='Next page'></a>"}) {
    CHECK_MESSAGE(links(next).at(0).is_next, std::string(next));
  }
  for (const char* dead : {"<a href=2 rel=next disabled>Next</a>", "<a href=2 aria-disabled=true>Next</a>",
                           "<a href='#'>Next</a>", "<ul><li class='page-item disabled'><a href=2>Next</a></ul>"}) {
    CHECK_FALSE_MESSAGE(links(dead).at(0).is_next, std::string(dead));
  }
  CHECK(links(suite_of("<a href='x'/>")).empty());
}

}  // namespace
}  // namespace regressbot::testing
