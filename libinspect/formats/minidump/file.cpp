#include "formats/minidump/file.h"

#include <algorithm>

#include "support/text_input.h"

namespace inspect::minidump {

File::File(Bytes bytes) : bytes_(bytes) {
  Reader header = Reader(bytes, ByteOrder::little, "the minidump's header").at(8);
  const u32 count = header.read_u32();
  directory_ = Reader(slice(bytes, header.read_u32(), u64{12} * count, "the list of streams"), ByteOrder::little,
                      "the list of streams");
}

std::vector<Reader> File::streams(StreamType type, const char* place) const {
  std::vector<Reader> found;
  for (Reader in = directory_; !in.at_end();) {
    Reader entry = in.take(12);
    if (entry.read_u32() == static_cast<u32>(type)) found.push_back(follow_location(entry, place));
  }
  return found;
}

Reader File::first_stream(StreamType type, const char* place) const {
  const std::vector<Reader> found = streams(type, place);
  return found.empty() ? Reader() : found[0];
}

std::string_view File::bytes_at(u64 offset) const {
  constexpr u32 longest = 4096;
  Reader in = Reader(bytes_, ByteOrder::little, "an annotation").at(offset);
  return as_text(in.read_bytes(std::min(in.read_u32(), longest)));
}

Reader File::list(StreamType type, u64 record_size, const char* place) const {
  const std::vector<Reader> found = streams(type, place);
  if (found.empty()) return {};
  Reader in = found[0];
  const u32 count = in.read_u32();
  // Some 64-bit writers pad the count.
  if (in.remaining() == count * record_size + 4) in.skip(4);
  return in.take_records(count, record_size);
}

Reader File::follow_location(Reader& in, const char* place) const {
  const u32 size = in.read_u32();
  const u32 offset = in.read_u32();
  return {size == 0 ? Bytes() : slice(bytes_, offset, size, place), ByteOrder::little, place};
}

Bytes File::stored_part(u64 offset, u64 size) const {
  const Bytes rest = bytes_.subspan(std::min<u64>(offset, bytes_.size()));
  return rest.first(std::min<u64>(rest.size(), size));
}

std::string File::string_at(u64 offset) const {
  // Many records may point at one string, so a long one would multiply.
  constexpr u32 longest = 2 * 1024;
  Reader in = Reader(bytes_, ByteOrder::little, "a name").at(offset);
  const Bytes units = in.read_bytes(std::min(in.read_u32(), longest) & ~1U);
  return std::string(until_nul(utf8_from_utf16(units, ByteOrder::little)));
}

}  // namespace inspect::minidump
