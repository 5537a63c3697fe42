// CodeView's records. The numbers are those of Microsoft's cvinfo.h.
#pragma once

#include <algorithm>
#include <compare>

#include "base/reader.h"

namespace inspect::pdb {

/// How a PDB spells an address. Sections count from 1.
struct Place {
  u32 section = 0;
  u32 offset = 0;

  u64 key() const { return u64{section} << 32 | offset; }
  bool operator==(const Place&) const = default;
  auto operator<=>(const Place& other) const { return key() <=> other.key(); }
};

/// Symbols and line tables store the offset first.
inline Place read_place(Reader& in) {
  const u32 offset = in.read_u32();
  return {in.read_u16(), offset};
}

/// Entries are aligned to 4 bytes, though the last may lack its padding.
inline void skip_padding(Reader& in) { in.skip(std::min(in.remaining(), align_up(in.offset(), 4) - in.offset())); }

struct Extent {
  Place start;
  u32 size = 0;

  bool contains(Place place) const {
    return place.section == start.section && place.offset >= start.offset && place.offset - start.offset < size;
  }
};

/// A symbol or a type.
struct Record {
  u16 kind = 0;
  Reader body;
};

inline Record read_record(Reader& in) {
  Reader body = in.take(in.read_u16());
  const u16 kind = body.read_u16();
  return {kind, body};
}

namespace sym {
inline constexpr u16 thunk = 0x1102, local_data = 0x110c, global_data = 0x110d, public_symbol = 0x110e,
                     local_procedure = 0x110f, global_procedure = 0x1110, procedure_reference = 0x1125,
                     local_procedure_reference = 0x1127, trampoline = 0x112c, separated_code = 0x1132,
                     compiler = 0x113c, local_procedure_id = 0x1146, global_procedure_id = 0x1147, inline_site = 0x114d,
                     inline_site_end = 0x114e, counted_inline_site = 0x115d;
}

namespace leaf {
inline constexpr u16 modifier = 0x1001, pointer = 0x1002, array = 0x1503, class_type = 0x1504, structure = 0x1505,
                     union_type = 0x1506, enumeration = 0x1507, interface = 0x1519, function_id = 0x1601,
                     member_function_id = 0x1602, substring_list = 0x1604, string_id = 0x1605;
// Visual Studio 2019 added these, with 32 bits of properties.
inline constexpr u16 wide_class = 0x1608, wide_structure = 0x1609, wide_union = 0x160a, wide_interface = 0x160b;
}  // namespace leaf

namespace subsection {
inline constexpr u32 lines = 0xf2, file_checksums = 0xf4, inlinee_lines = 0xf6, imports = 0xf7, exports = 0xf8;
}

inline Reader subsection_reader(Bytes body) { return {body, ByteOrder::little, "its line information"}; }

/// A file is the offset of its entry among its compiland's checksums. Line 0 is no line.
struct SourceLine {
  u32 file = 0;
  u32 line = 0;
  u32 column = 0;
};

/// Compilers use two numbers to tell a debugger not to stop in some code, or not to step into it.
inline u32 without_marker(u32 line) { return line == 0xfeefee || line == 0xf00f00 ? 0 : line; }

}  // namespace inspect::pdb
