#include "support/text.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "support/path.h"
#include "support/text_input.h"

using namespace inspect;

TEST_CASE("a control character is found at every place in a text of any length") {
  for (size_t size = 1; size <= 50; ++size) {
    for (size_t place = 0; place < size; ++place) {
      const std::string before(place, 'a');
      const std::string after(size - place - 1, 'z');
      REQUIRE(printable(before + '\x1b' + after) == before + "\\x1b" + after);
    }
  }
}

TEST_CASE("printable keeps text and spells out the rest") {
  CHECK(printable("größe 日本") == "größe 日本");
  CHECK(printable("a\x1b[2J\n\x7f") == "a\\x1b[2J\\x0a\\x7f");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");           // a C1 control
  CHECK(printable("\xc0\x80") == "\\xc0\\x80");           // overlong
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");  // a surrogate
  CHECK(printable("\xe6\x97") == "\\xe6\\x97");           // cut short
  // A right-to-left override would reorder the rest of the line, and a line separator would start another.
  for (const char last : {'\xae', '\xa8'}) {
    CHECK(printable(std::string("\xe2\x80") + last) == fmt::format("\\xe2\\x80\\x{:02x}", static_cast<u8>(last)));
  }
}

TEST_CASE("JSON strings are valid whatever the bytes") {
  std::string out;
  append_json_string(out, "\"\\\n\xff é");
  CHECK(out == R"("\"\\\n\ufffd é")");
}

TEST_CASE("a quoted word stays one word") {
  CHECK(shell_quote("a/b.o") == "a/b.o");
  CHECK(shell_quote("") == "''");
  CHECK(shell_quote("it's $(x)") == R"('it'\''s $(x)')");
  CHECK(shell_quote("a'\n") == R"($'a\'\x0a')");
}

TEST_CASE("numbers are read whole or not at all") {
  CHECK(parse_hex("0XfF") == 255);
  CHECK(parse_hex("ffffffffffffffff") == ~u64{0});
  for (const char* bad : {"", "0x", "-1", "1 ", "1g", "10000000000000000"}) CHECK_FALSE(parse_hex(bad));
}

TEST_CASE("paths follow the system that recorded them") {
  CHECK(join_path("/src", "a.c") == "/src/a.c");
  CHECK(join_path("/src", "/usr/a.h") == "/usr/a.h");
  CHECK(join_path("C:\\src", "a.c") == "C:\\src\\a.c");
  CHECK(join_path("/src", "D:/a.c") == "D:/a.c");
  CHECK(base_name("C:\\src\\a.c") == "a.c");
  CHECK(directory_of("/a") == "/");
}

TEST_CASE("half of a surrogate pair, and a last character that is cut off, are each one replacement character") {
  using namespace std::string_view_literals;
  const auto decoded = [](std::string_view bytes) { return utf8_from_utf16(as_bytes(bytes), ByteOrder::big); };
  CHECK(decoded("\0a\xd8\x3d\xdd\x25\0\xe4"sv) == "a\U0001f525\u00e4");
  CHECK(decoded("\xd8\x3d\0a\xdd\x25\0z"sv) == "\ufffda\ufffdz");
  for (const auto cut : {"\0a\xd8"sv, "\0a\xd8\x3d"sv, "\0a\xd8\x3d\xdd"sv}) CHECK(decoded(cut) == "a\ufffd");
}
