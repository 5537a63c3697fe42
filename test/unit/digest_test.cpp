#include "support/digest.h"

#include <doctest/doctest.h>

#include "support/text.h"

using namespace inspect;

namespace {

std::string hex_digest(DigestKind kind, std::string_view text) { return hex_digits(digest_of(kind, as_bytes(text))); }

}  // namespace

TEST_CASE("digests match the examples in RFC 1321 and FIPS 180") {
  CHECK(hex_digest(DigestKind::md5, "") == "d41d8cd98f00b204e9800998ecf8427e");
  CHECK(hex_digest(DigestKind::md5, "abc") == "900150983cd24fb0d6963f7d28e17f72");
  CHECK(hex_digest(DigestKind::sha1, "abc") == "a9993e364706816aba3e25717850c26c9cd0d89d");
  CHECK(hex_digest(DigestKind::sha256, "abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}
