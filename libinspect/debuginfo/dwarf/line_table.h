// A unit's line program, run once into flat tables.
#pragma once

#include "base/range_index.h"
#include "debuginfo/dwarf/image_context.h"
#include "debuginfo/dwarf/line_excerpts.h"

namespace inspect::dwarf {

struct LineRow {
  u32 line = 0;
  u32 file = 0;
  u32 column = 0;
  u32 discriminator = 0;
};

/// Rows for code with no gaps. Where several share an address only the last covers any bytes, so it alone is kept,
/// unless it has line 0: the one before it is then the nearest line.
struct LineSequence {
  /// Each row's distance from the sequence's start, apart from the rows so that a search touches few cache lines.
  std::span<const u32> offsets;
  const LineRow* rows = nullptr;
  /// The very first row, which later ones at the same address replace. It tells one folded function from another.
  LineRow opening;

  size_t index_at(u64 offset, const SearchHint& hint) const {
    return std::max<size_t>(hint.count(offsets, static_cast<u32>(offset)), 1) - 1;
  }
};

struct LineTable {
  RangeIndex<LineSequence> sequences;
  /// Damage that ended the program early. The sequences before it are here.
  std::string problem;
};

/// Leaves out the sequences of code that the linker dropped, as far as their addresses show it.
/// Unless `wanted` is null, it also leaves out most of the rows for other addresses.
LineTable read_line_table(const LineHeader& header, const ImageContext& image, const WantedCode* wanted, Arena& arena);

}  // namespace inspect::dwarf
