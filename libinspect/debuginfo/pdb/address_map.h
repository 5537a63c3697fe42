// Between an image's RVAs and a PDB's places. A tool that rearranges an image after the link, as was done to much of
// Windows, leaves the symbols as they were and adds a table for each direction: the OMAP.
#pragma once

#include "base/address.h"
#include "debuginfo/pdb/file.h"

namespace inspect::pdb {

struct SectionHeader {
  std::string_view name;
  u32 rva = 0;
  u32 size = 0;
  u32 flags = 0;
};

class AddressMap {
 public:
  explicit AddressMap(const File& file);
  AddressMap(const AddressMap&) = delete;
  AddressMap& operator=(const AddressMap&) = delete;

  /// Those of the image as it is now.
  const std::vector<SectionHeader>& sections() const { return sections_; }

  /// Each gives nothing outside every section, and for code that the rearranging added or removed.
  /// They are forced inline because GCC returns an optional by way of memory, which takes longer than their work.
  [[gnu::always_inline]] std::optional<Place> place_of(u64 rva) const {
    const auto linked = linked_rva(rva);
    if (!linked) return std::nullopt;
    const auto next = std::ranges::upper_bound(linked_sections_, *linked, {}, &SectionHeader::rva);
    if (next == linked_sections_.begin() || *linked - next[-1].rva >= next[-1].size) return std::nullopt;
    return Place{static_cast<u32>(next - linked_sections_.begin()), *linked - next[-1].rva};
  }
  [[gnu::always_inline]] std::optional<u32> rva_of(Place place) const {
    if (place.section == 0 || place.section > linked_sections_.size()) return std::nullopt;
    return translate(from_linked_, u64{linked_sections_[place.section - 1].rva} + place.offset);
  }
  /// The RVA that the code had when it was linked, which is what the tables of frames hold.
  [[gnu::always_inline]] std::optional<u32> linked_rva(u64 rva) const { return translate(to_linked_, rva); }
  /// The other way: the pieces that such code is in now.
  std::vector<AddressRange> ranges_of_linked(AddressRange linked) const;

 private:
  /// 0 for nowhere.
  static u32 look_up(const Stream& omap, u32 rva);

  [[gnu::always_inline]] static std::optional<u32> translate(const Stream& omap, u64 rva) {
    if (rva > ~0U) return std::nullopt;
    if (omap.size() == 0) return static_cast<u32>(rva);
    if (const u32 moved = look_up(omap, static_cast<u32>(rva))) return moved;
    return std::nullopt;
  }

  Piece headers_;
  Piece linked_headers_;
  Stream to_linked_;
  Stream from_linked_;
  std::vector<SectionHeader> sections_;
  /// As the linker left them, in order of address.
  std::vector<SectionHeader> linked_sections_;
};

}  // namespace inspect::pdb
