#include "debuginfo/pdb/address_map.h"

#include <algorithm>

namespace inspect::pdb {
namespace {

std::vector<SectionHeader> read_headers(const Piece& table) {
  std::vector<SectionHeader> headers;
  for (Reader in = table.reader(); !in.at_end();) {
    SectionHeader& header = headers.emplace_back();
    header.name = in.read_padded_string(8);
    header.size = in.read_u32();
    header.rva = in.read_u32();
    in.skip(20);
    header.flags = in.read_u32();
  }
  return headers;
}

}  // namespace

AddressMap::AddressMap(const File& file)
    : headers_(file.debug_stream(DebugStream::section_headers, "the section headers").read_all()),
      linked_headers_(file.debug_stream(DebugStream::original_section_headers, "the section headers").read_all()),
      to_linked_(file.debug_stream(DebugStream::omap_to_source, "the OMAP")),
      from_linked_(file.debug_stream(DebugStream::omap_from_source, "the OMAP")),
      sections_(read_headers(headers_)),
      linked_sections_(to_linked_.size() == 0 ? sections_ : read_headers(linked_headers_)) {
  if (linked_sections_.empty()) fail("a PDB with no section headers, so its symbols have no addresses");
  if ((to_linked_.size() == 0) != (from_linked_.size() == 0)) fail("the OMAP has only one of its two tables");
  if (!std::ranges::is_sorted(linked_sections_, {}, &SectionHeader::rva)) fail("the section headers are out of order");
}

/// Each entry is the start of a run of bytes, and where that run is on the other side.
u32 AddressMap::look_up(const Stream& omap, u32 rva) {
  const u64 count = count_before(omap.size() / 8, [&](u64 index) { return omap.u32_at(8 * index) <= rva; });
  const u32 target = count == 0 ? 0 : omap.u32_at(8 * count - 4);
  return target == 0 ? 0 : target + (rva - omap.u32_at(8 * count - 8));
}

std::vector<AddressRange> AddressMap::ranges_of_linked(AddressRange linked) const {
  std::vector<AddressRange> ranges;
  const u64 count = from_linked_.size() / 8;
  u64 next = count_before(count, [&](u64 index) { return from_linked_.u32_at(8 * index) <= linked.begin; });
  for (; linked.begin < linked.end; ++next) {
    const u64 end =
        next < count ? std::clamp<u64>(from_linked_.u32_at(8 * next), linked.begin, linked.end) : linked.end;
    if (const auto rva = translate(from_linked_, linked.begin)) ranges.push_back({*rva, *rva + end - linked.begin});
    linked.begin = end;
  }
  return ranges;
}

}  // namespace inspect::pdb
