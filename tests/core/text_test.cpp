#include "core/text.h"

#include "core/utf8.h"
#include "tests/support/checks.h"

namespace regressbot::testing {

using namespace std::string_literals;

TEST_CASE("a glob takes brackets as they are and stars for anything") {
  CHECK(glob_matches("*_TPU*", "Input.test_TPU_eager"));
  CHECK(glob_matches("test_add[1-2]", "test_add[1-2]"));
  CHECK(glob_matches("a?c*", "abc"));
  CHECK_FALSE(glob_matches("test_add[1-2]", "test_add1"));
  CHECK_FALSE(glob_matches("*b", "bba"));
  CHECK(glob_matches(glob_escape("a*b?\\"), "a*b?\\"));
  CHECK_FALSE(glob_matches(glob_escape("a*"), "ab"));
}

TEST_CASE("numbers inside names sort as numbers") {
  CHECK(natural_less("run9", "run10"));
  CHECK_FALSE(natural_less("run10", "run9"));
  CHECK(natural_less("run", "run1"));
  CHECK(natural_less("007", "7") != natural_less("7", "007"));
}

TEST_CASE("counts are written as people write them") {
  CHECK(count_of(1, "test") == "1 test");
  CHECK(count_of(1204000, "test") == "1,204,000 tests");
  CHECK(count_of(0, "retry", "retries") == "0 retries");
}

TEST_CASE("text is cut between characters") {
  CHECK(shorten("größer", 7) == "grö…");
  CHECK(shorten("größer", 6) == "gr…");
  CHECK(shorten("größer", 8) == "größer");
}

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("a\x1b[31m\nb\xff") == "a\uFFFD[31m b\uFFFD");
  CHECK_FALSE(is_valid_utf8("\xED\xA0\x80"));
  CHECK_FALSE(is_valid_utf8("\xC0\xAF"));
}

TEST_CASE("a text file reads the same in any usual encoding") {
  CHECK(decode_text("\xEF\xBB\xBF"
                    "é1") == "é1");
  CHECK(decode_text("\xFF\xFE\xE9\0001\0"s) == "é1");
  CHECK(decode_text("\0a\0b"s) == "ab");
  CHECK(decode_text("1 \x96 2") == "1 – 2");
  CHECK(decode_text("é é \xff") == "é é \uFFFD");
}

}  // namespace regressbot::testing
