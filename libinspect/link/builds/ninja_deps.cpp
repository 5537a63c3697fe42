#include "link/builds/ninja_deps.h"

#include "base/reader.h"
#include "support/error.h"

namespace inspect::link {
namespace {

constexpr std::string_view deps_signature = "# ninjadeps\n";
constexpr u32 lists_inputs = u32{1} << 31;

}  // namespace

// Each record starts with its size. A path is padded with NULs and ends with a checksum, and is numbered by its place
// in the file. A list has the output's number, its date, and the numbers of its inputs. An output's last list counts.
NinjaDeps::NinjaDeps(Bytes bytes) {
  ignoring_damage([&] {
    Reader in(bytes, ByteOrder::native, ".ninja_deps");
    if (as_text(in.read_bytes(deps_signature.size())) != deps_signature) return;
    const u32 version = in.read_u32();
    while ((version == 3 || version == 4) && !in.at_end()) {
      const u32 size = in.read_u32();
      Reader record = in.take(size & ~lists_inputs);
      if ((size & lists_inputs) == 0) {
        const std::string_view path = until_nul(as_text(record.read_bytes(size - 4)));
        if (record.read_u32() != static_cast<u32>(~paths_.size())) return;
        paths_.push_back(path);
        continue;
      }
      const u32 output = record.read_u32();
      record.skip(version == 3 ? 4 : 8);
      if (output >= paths_.size()) return;
      inputs_[paths_[output]] = record.rest();
    }
  });
}

std::vector<std::string_view> NinjaDeps::inputs_of(std::string_view output) const {
  std::vector<std::string_view> paths;
  const auto list = inputs_.find(output);
  for (Reader in(list == inputs_.end() ? Bytes() : list->second, ByteOrder::native, ".ninja_deps");
       in.remaining() >= 4;) {
    if (const u32 number = in.read_u32(); number < paths_.size()) paths.push_back(paths_[number]);
  }
  return paths;
}

}  // namespace inspect::link
