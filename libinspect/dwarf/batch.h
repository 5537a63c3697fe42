#pragma once

#include "dwarf/unit_index.h"

namespace inspect::dwarf {

/// Decodes what the addresses will need: packed sections side by side, and then one unit at a time on each thread,
/// so that a unit's bytes are read while they are in cache and no thread waits for another's table.
void prepare_batch(const InfoFile& file, const UnitIndex& units, std::span<const ImageAddress> addresses,
                   unsigned threads);

}  // namespace inspect::dwarf
