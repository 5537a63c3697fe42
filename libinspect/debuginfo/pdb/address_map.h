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
  std::optional<Place> place_of(u64 rva) const;
  std::optional<u32> rva_of(Place place) const;
  /// The RVA that the code had when it was linked, which is what the tables of frames hold.
  std::optional<u32> linked_rva(u64 rva) const;
  /// The other way: the pieces that such code is in now.
  std::vector<AddressRange> ranges_of_linked(AddressRange linked) const;

 private:
  Piece headers_;
  Piece linked_headers_;
  Stream to_linked_;
  Stream from_linked_;
  std::vector<SectionHeader> sections_;
  /// As the linker left them, in order of address.
  std::vector<SectionHeader> linked_sections_;
};

}  // namespace inspect::pdb
