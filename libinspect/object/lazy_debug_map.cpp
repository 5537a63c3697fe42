#include "object/lazy_debug_map.h"

#include <algorithm>

#include "object/stab_table.h"

namespace inspect {

LazyDebugMap::LazyDebugMap(const Binary& image) {
  if (image.macho() == nullptr) return;
  table_ = macho::SymbolTable(*image.macho());
  // Room that is never touched costs nothing, whereas each move to a larger list touches fresh pages.
  constexpr u64 fewest_stabs_in_object = 4, many_objects = 16384;
  map_.reserve(std::min(table_.size() / fewest_stabs_in_object, many_objects));
  table_.for_each(0, table_.size(), [&](u64 number, const macho::Symbol& symbol) __attribute__((always_inline)) {
    if (symbol.is_stab()) map_.add_to_outline(as_stab(symbol), number);
  });
  has_symbols_ = LazyArray<Lazy<bool>>(map_.objects().size());
}

bool LazyDebugMap::read_symbols(size_t index) const {
  const stabs::SymbolsOutline& outline = map_.outlines()[index];
  table_.for_each(outline.first_stab, outline.end_stab, [&](u64 /*number*/, const macho::Symbol& symbol) {
    if (symbol.is_stab()) map_.add_symbol(index, as_stab(symbol));
  });
  return true;
}

const stabs::DebugMap& LazyDebugMap::whole() const {
  is_whole_.get([&] {
    for (size_t index = 0; index < has_symbols_.size(); ++index) object(index);
    return true;
  });
  return map_;
}

}  // namespace inspect
