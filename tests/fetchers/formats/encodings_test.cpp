#include <string>
#include <vector>

#include "fetchers/formats/history/history_csv.h"
#include "tests/fetchers/formats/outline.h"

namespace regressbot::testing {
namespace {

std::string first_test_in(const std::string& bytes) { return read_bytes(bytes).targets.at(0).cases.at(0).name; }

std::string xml_declaring(const std::string& encoding, const std::string& test) {
  return "<?xml version='1.0' encoding='" + encoding + "'?>" + suite_of("<testcase name='" + test + "'/>");
}

std::string page_headed(const std::string& head, const std::string& test) {
  return "<html><head>" + head + "</head><table><tr><th>Status<th>Test<th>Run time<tr><td>Passed<td>" + test +
         "<td>1s</table></html>";
}

TEST_CASE("XML is read in the encoding that it declares") {
  CHECK(first_test_in(xml_declaring("windows-1251", "\xE4\xE0")) == "да");
  CHECK(first_test_in(xml_declaring("Shift_JIS", "\x93\xFA\x96\x7B")) == "日本");
  CHECK(first_test_in(xml_declaring("ISO-8859-1", "caf\xE9 \x80")) == "café €");
  CHECK(first_test_in(xml_declaring("ISO-8859-15", "\xA4")) == "€");
  CHECK(first_test_in(as_utf16(xml_declaring("UTF-16LE", "é"), false)) == "é");
  CHECK(first_test_in(as_utf16(xml_declaring("UTF-16BE", "é"), true)) == "é");
}

TEST_CASE("the content never overrules a declaration") {
  CHECK(first_test_in(xml_declaring("ISO-8859-1", "é")) == "Ã©");
  CHECK(first_test_in(xml_declaring("UTF-8", "caf\xE9")) == "caf�");
}

TEST_CASE("a declaration counts for nothing after a byte-order mark, or if it cannot be true") {
  CHECK(first_test_in("\uFEFF" + xml_declaring("ISO-8859-1", "é")) == "é");
  CHECK(first_test_in(xml_declaring("utf-16", "é")) == "é");
  CHECK(first_test_in(xml_declaring("no-such", "é")) == "é");
  CHECK(first_test_in(xml_declaring("ISO-8859-16", "a")) == "a");  // ICU has its name, but may have no converter
}

TEST_CASE("a page is read in the encoding of its meta element") {
  CHECK(first_test_in(page_headed("<title>\xE9</title><meta charset=windows-1252>", "caf\xE9")) == "café");
  CHECK(first_test_in(
            page_headed("<META http-equiv='Content-Type' content='text/html; charset=koi8-r'>", "\xC4\xC1")) == "да");
  CHECK(first_test_in(page_headed("<!-- <meta charset='koi8-r'> -->", "é")) == "é");
}

TEST_CASE("a page that is quoted in a message declares nothing") {
  CHECK(first_test_in(suite_of("<testcase name='é'><error><![CDATA[<meta charset='koi8-r'>]]></error></testcase>")) ==
        "é");
  CHECK(first_test_in("1..1\nok 1 - é\n# <meta charset='koi8-r'>\n") == "é");
}

TEST_CASE("stray bytes in a message rename no test") {
  const Report report = read_bytes(suite_of("<testcase name='größe'><error message='\xFF\xFE\x81!'/></testcase>"));
  CHECK(outline(report) == "s failed\n größe failed: ���!\n");
  CHECK(report.warnings.empty());
}

TEST_CASE("invalid bytes in the names of tests or targets are warned of once") {
  using Warnings = std::vector<std::string>;
  const Warnings warned{
      "in.txt: the name \"caf�\" has bytes that are not valid UTF-8; save the file as UTF-8, or two names may become "
      "one"};
  CHECK(read_bytes("1..2\nok 1 - caf\xE9\nok 2 - caf\xE8\n").warnings == warned);
  CHECK(read_bytes("<testsuite name='caf\xE9'><testcase name='a'/></testsuite>").warnings == warned);
  CHECK(read_bytes("{\"Action\":\"pass\",\"Package\":\"caf\xE9\",\"Test\":\"a\"}\n").warnings.at(0) == warned.at(0));
  CHECK(read_bytes("1..1\nok 1 - caf�\n").warnings.empty());
}

TEST_CASE("a text page saved as Windows-1252 loses only the letters outside ASCII") {
  const std::string page = fixture("written/page.txt");
  const std::string saved = replace_all(replace_all(replace_all(page, "€", "\x80"), "–", "\x96"), " AM", "?AM");
  CHECK(outline(read_bytes(saved)) == replace_all(outline(read_bytes(page)), "€", "�"));
  CHECK(read_bytes(saved).targets.at(0).shown == read_bytes(page).targets.at(0).shown);
  CHECK(outline(read_bytes(
            "Status Test Start time Run time\nPassed a Mar 3, 9:15\xA0PM \x96\nPassed b Mar 3, 9:15 PM 5\xB5s\n")) ==
        "in passed\n a passed\n b passed\n");
}

TEST_CASE("a no-break space saved as Windows-1252 still parts a page's words") {
  const std::string page =
      "Target: a:b[0f1e2d3c4b5a69788796]\nStatus\tTest\tStart time\tRun time\n"
      "Passed\tT.a (shard 1)\tMar 3, 9:15 AM\t250 ms\nTimed out\tT.b (shard 2)\tMar 3, 9:16 AM\t1m 5s\n"
      "1 - 2 of 2\n//a:b Target status: Timed out\n";
  const std::string spaced = replace_all(page, "\t", " ");
  const std::string padded = replace_all(replace_all(page, "Passed\t", "Passed \t"), "Status\t", " Status \t");
  for (const std::string& saved : {page, spaced, padded, replace_all(page, "\t", "   ")}) {
    CAPTURE(saved);
    CHECK(read_bytes(replace_all(saved, " ", "\xA0")) == read_bytes(page));
  }
  CHECK(first_test_in("Status Test Run time\nPassed \xE9t\xE9 1s\n") == "�t�");
}

TEST_CASE("a time that may be seconds or microseconds is left out with the cause") {
  for (const char* time : {"250\xB5s", "1.5\xA0s", "250\xA0\xB5s", "250 \xB5s"}) {
    const Report report = read_bytes(std::string("Status\tTest\tRun time\nPassed\ta\t") + time + "\n");
    CHECK(outline(report) == "in passed\n a passed\n");
    CHECK_CONTAINS(report.warnings.at(0), "�s\", which has bytes that are not valid UTF-8");
  }
}

TEST_CASE("a history saved as Windows-1252 may have no-break spaces, but no dash inside a number") {
  formats::HistoryCsv csv("run\xA0;test;status;seconds\n1;a;passed\xA0;20\xA0ms\n", "h.csv", {});
  CHECK(outline(csv.next().value().report) == " passed\n a passed 0.02s\n");
  CHECK_CONTAINS(
      error_of([] { formats::HistoryCsv("run,test,status,seconds\n1,a,pass,1\2262\n", "h.csv", {}).next(); }),
      "h.csv:2: seconds is '1�2', which has bytes that are not valid UTF-8");
}

TEST_CASE("a history saved as Windows-1252 keeps its numbers") {
  formats::HistoryCsv csv("run;test;status;seconds\n1;caf\xE9;passed;1\240234,5\n1;b;passed;\x96\n", "h.csv", {});
  CHECK(outline(csv.next().value().report) == " passed\n caf� passed 1234.5s\n b passed\n");
  CHECK_CONTAINS(
      error_of([] { formats::HistoryCsv("run,test,status,seconds\n1,a,pass,5\xB5s\n", "h.csv", {}).next(); }),
      "h.csv:2: seconds is '5�s', which has bytes that are not valid UTF-8");
}

TEST_CASE("UTF-16 that nothing announces is refused with the cause") {
  const std::string cause = "UTF-16 without a byte-order mark";
  for (const bool big_endian : {false, true}) {
    CHECK_CONTAINS(refusal_of(as_utf16(suite_of("<testcase name='a'/>"), big_endian)), cause);
    CHECK_CONTAINS(refusal_of(as_utf16(fixture("written/ctrf.json"), big_endian)), cause);
    CHECK_CONTAINS(refusal_of(as_utf16(fixture("written/page.txt"), big_endian)), cause);
    CHECK_CONTAINS(
        error_of([&] { formats::HistoryCsv(as_utf16("run,test,status\n1,a,pass\n", big_endian), "h.csv", {}).next(); }),
        cause);
  }
}

}  // namespace
}  // namespace regressbot::testing
