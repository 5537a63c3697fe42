#include "base/source_files.h"

#include <algorithm>
#include <string>

namespace inspect {
namespace {

std::string with_line_endings(std::string_view text, std::string_view ending) {
  std::string converted;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    converted += text.substr(0, end > 0 && text[end - 1] == '\r' ? end - 1 : end);
    converted += ending;
  }
  return converted += text;
}

}  // namespace

bool has_checksum(const SourceRecord& record, Bytes contents) {
  const auto has_it = [&](Bytes bytes) {
    const std::vector<u8> digest = digest_of(record.kind, bytes);
    // GNU as takes an MD5 for a number, and writes it in the target's byte order.
    return std::ranges::equal(digest, record.checksum) ||
           std::equal(digest.rbegin(), digest.rend(), record.checksum.begin(), record.checksum.end());
  };
  return has_it(contents) || has_it(as_bytes(with_line_endings(as_text(contents), "\n"))) ||
         has_it(as_bytes(with_line_endings(as_text(contents), "\r\n")));
}

}  // namespace inspect
