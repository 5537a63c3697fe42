#include "formats/elf/versions.h"

namespace inspect::elf {
namespace {

constexpr u16 hidden_version_bit = 0x8000;

/// Calls `visit` with a reader at each record of a list. It returns the distance to the next, which is 0 at the last.
template <typename Visit>
void follow_version_list(Reader record, const Visit& visit) {
  while (const u32 distance = visit(record)) record.skip(distance);
}

}  // namespace

SymbolVersions::SymbolVersions(const File& file, const DynamicTable& dynamic) : strings_(dynamic.strings()) {
  constexpr u64 dt_versym = 0x6ffffff0, dt_verdef = 0x6ffffffc, dt_verneed = 0x6ffffffe;
  const auto table = [&](u64 address, const char* place) {
    return file.reader(file.loaded_bytes_from(address), place);
  };
  if (const auto address = dynamic.find(dt_versym)) numbers_ = table(*address, "symbol versions");
  if (const auto address = dynamic.find(dt_verdef)) read_definitions(table(*address, "version definitions"));
  if (const auto address = dynamic.find(dt_verneed)) read_needs(table(*address, "needed versions"));
}

void SymbolVersions::read_definitions(Reader table) {
  follow_version_list(table, [&](Reader in) {
    constexpr u16 names_the_file = 1;
    const u64 start = in.offset();
    in.skip(2);  // the record's own version
    const u16 flags = in.read_u16();
    const u16 number = in.read_u16();
    in.skip(6);  // the count of names, and a hash
    const u32 first_name = in.read_u32();
    const u32 name = in.at(start + first_name).read_u32();
    if ((flags & names_the_file) == 0) versions_[number] = {.name = string_at(name)};
    return in.read_u32();
  });
}

void SymbolVersions::read_needs(Reader table) {
  u32 count = 0;
  follow_version_list(table, [&](Reader in) {
    const u64 start = in.offset();
    in.skip(4);  // the record's own version, and the count of its entries
    const std::string_view library = string_at(in.read_u32());
    const u32 first_entry = in.read_u32();
    follow_version_list(in.at(start + first_entry), [&](Reader entry) {
      if (++count >= hidden_version_bit) entry.fail_here("there are more versions than a symbol can name");
      entry.skip(6);  // a hash, and flags
      const auto number = static_cast<u16>(entry.read_u16() & ~hidden_version_bit);
      versions_[number] = {.name = string_at(entry.read_u32()), .library = library};
      return entry.read_u32();
    });
    return in.read_u32();
  });
}

Version SymbolVersions::of_symbol(u64 index) const {
  if (numbers_.at_end()) return {};
  const u16 field = numbers_.at(2 * index).read_u16();
  const auto found = versions_.find(static_cast<u16>(field & ~hidden_version_bit));
  if (found == versions_.end()) return {};
  return {found->second.name, found->second.library, (field & hidden_version_bit) != 0};
}

}  // namespace inspect::elf
