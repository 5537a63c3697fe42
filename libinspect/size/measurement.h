// Every byte of one build, with the symbol, the unit and the object that it belongs to.
#pragma once

#include "size/owners.h"

namespace inspect::size {

enum class Grouping : u8 { section, symbol, unit, object, library };

/// As `--by` spells it.
std::string_view name_of(Grouping grouping);

/// A binary, its linker's map, or both.
struct Build {
  const Module* module = nullptr;
  const link::LinkerMap* map = nullptr;

  std::string name() const { return module != nullptr ? module->binary().name() : map->path; }
};

/// Bytes of one part that have the same owners.
struct Cell {
  u32 part = 0;
  u32 symbol = nobody;
  u32 unit = nobody;
  u32 object = nobody;
  Sizes sizes;
};

struct Measurement {
  Layout layout;
  Owners owners;
  std::vector<Cell> cells;
  /// Some symbols' sizes are only the distance to the next one in the map.
  bool has_inferred_sizes = false;
  /// Only the exported symbols are left.
  bool is_stripped = false;

  /// Whether anything gave names for this grouping.
  bool knows(Grouping grouping) const;
};

/// Finds only the owners that the groupings need. Throws if the map is of another build than the binary.
Measurement measure(const Build& build, std::span<const Grouping> groupings);

}  // namespace inspect::size
