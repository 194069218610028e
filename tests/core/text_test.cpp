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

TEST_CASE("a byte-order mark picks the encoding, and without one it is UTF-8") {
  CHECK(decode_text("\uFEFFé1") == "é1");
  CHECK(decode_text("\xFF\xFE\xE9\0001\0"s) == "é1");
  CHECK(decode_text("\xFE\xFF\0\xE9\0001"s) == "é1");
  CHECK(decode_text("\xFF\xFE\0\0\xE9\0\0\0"s) == "é");
  CHECK(decode_text("").empty());
  CHECK(decode_text("\0a\0b"s) == "\0a\0b"s);
  CHECK(TextDecoder("\uFEFFé", "windows-1252").decode("\uFEFFé") == "é");
}

TEST_CASE("invalid bytes spoil nothing around them") {
  CHECK(decode_text("1 \x96 2") == "1 � 2");
  CHECK(decode_text("é \xff\xfe\x81 é \xC3") == "é ��� é �");
  CHECK(decode_text("\xFF\xFE\x3D\xD8x\0y"s) == "�x�");
  CHECK(TextDecoder("", "Shift_JIS").decode("\x93\xFA\xFF!") == "日�!");
  CHECK(to_valid_utf8("long enough é\xE2\x82!") == "long enough é�!");
}

TEST_CASE("a U+FFFD that the file itself holds is not taken for invalid bytes") {
  TextDecoder decoder("");
  CHECK_FALSE(decoder.has_spoilt(decoder.decode("a�", false)));
  CHECK(decoder.has_spoilt(decoder.decode("b\xE9")));
  CHECK_FALSE(decoder.has_spoilt("é"));
}

TEST_CASE("a file decodes the same wherever it is split") {
  const std::vector<std::pair<std::string, std::string>> cases{{"\uFEFFaé😀\xE2\x82z\uFEFF\xC3", "aé😀�z\uFEFF�"},
                                                               {"\xFF\xFE\xE9\0\x3D\xD8\0\xDEz\0"s, "é😀z"}};
  for (const auto& each : cases) {
    for (size_t split = 0; split <= each.first.size(); ++split) {
      TextDecoder decoder(each.first);
      const std::string start = decoder.decode(each.first.substr(0, split), false);
      CHECK(is_valid_utf8(start));
      CHECK(start + decoder.decode(each.first.substr(split)) == each.second);
    }
  }
}

TEST_CASE("a file of several megabytes is converted whole") {
  const std::string text = replace_all(std::string(1'000'000, 'x'), "x", "€");
  CHECK((decode_text(text + "\xFF") == text + "�"));
  CHECK((TextDecoder("", "windows-1252").decode(std::string(1'000'000, '\x80')) == text));
}

}  // namespace regressbot::testing
