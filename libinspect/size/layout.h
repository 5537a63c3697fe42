// A file as parts that do not overlap: its sections, its headers and tables, and the padding between them.
//
// The parts are put end to end on one line of positions. Whatever claims some bytes, be it a symbol, a unit or an
// object, claims a range of that line, and each position goes to one claim. So no byte is counted twice, even where
// sections share addresses, as overlays and thread-local data do.
#pragma once

#include <map>

#include "link/maps/linker_map.h"
#include "object/binary.h"

namespace inspect::size {

struct Sizes {
  u64 file = 0;
  u64 memory = 0;
  /// The bytes of memory whose contents must be stored.
  u64 flash = 0;
  /// The bytes of memory that are writable, zero-filled, or copied from flash.
  u64 ram = 0;

  Sizes& operator+=(const Sizes& other);
  bool operator==(const Sizes&) const = default;
};

struct Part {
  /// What is no section has a name in square brackets.
  std::string name;
  u64 address = 0;
  u64 load_address = 0;
  /// Each counts from the start of the part.
  Sizes sizes;
  bool is_code = false;
  bool is_writable = false;
  /// `.tbss` takes memory in each thread, and none at its own address.
  bool is_thread_template = false;
  /// Its bytes are compressed, so an offset in its contents is no place in the file.
  bool is_packed = false;
  u64 position = 0;

  u64 length() const { return std::max(sizes.file, sizes.memory); }
  /// For a range of positions inside the part.
  Sizes sizes_of(AddressRange positions) const;
  /// The positions of those of the addresses that are in the part.
  AddressRange positions_of(AddressRange addresses) const;
};

/// The three columns of binutils' `size`.
struct ClassicTotals {
  u64 text = 0;
  u64 data = 0;
  u64 bss = 0;
};

class Layout {
 public:
  /// A section that lies past the end of the file is added to `problems`.
  Layout(const Binary& binary, Problems& problems);
  /// A map records no flags, so they are inferred from the names and addresses of the sections.
  explicit Layout(const link::LinkerMap& map);

  /// The sections come first, in the binary's or the map's order.
  const std::vector<Part>& parts() const { return parts_; }
  Sizes totals() const;
  ClassicTotals classic_totals() const;

  /// The part that has the address. Null if none has, or if overlays share it.
  const Part* part_at(u64 address) const;
  const Part* find(std::string_view name, u64 address) const;

 private:
  void finish();

  std::vector<Part> parts_;
  RangeIndex<u32> by_address_;
  std::map<std::pair<std::string, u64>, u32> by_name_;
};

struct RegionUse {
  link::MemoryRegion region;
  /// From its origin to the end of the last section in it, as the linker's `--print-memory-usage` has it.
  u64 used = 0;
  std::vector<std::string> sections;
};

/// Adds to `outside` the sections that are in no region.
std::vector<RegionUse> region_use(const Layout& layout, const std::vector<link::MemoryRegion>& regions,
                                  std::vector<std::string>& outside);

}  // namespace inspect::size
