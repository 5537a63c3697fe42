// A Mach-O image's debug map, in which each object's symbols are read when they are first wanted.
#pragma once

#include "debuginfo/stabs/debug_map.h"
#include "formats/macho/symbols.h"
#include "object/binary.h"
#include "support/lazy_array.h"

namespace inspect {

/// Safe to use from several threads.
class LazyDebugMap {
 public:
  /// The map is empty for any other format. Throws if the symbol table is damaged.
  explicit LazyDebugMap(const Binary& image);

  /// An object's `symbols` must not be used through this, since they may not have been read.
  const stabs::DebugMap& outline() const { return map_; }

  const stabs::MapObject& object(size_t index) const {
    has_symbols_[index].get([&] { return read_symbols(index); });
    return map_.objects()[index];
  }

  const stabs::DebugMap& whole() const;

 private:
  bool read_symbols(size_t index) const;

  macho::SymbolTable table_;
  mutable stabs::DebugMap map_;
  LazyArray<Lazy<bool>> has_symbols_;
  Lazy<bool> is_whole_;
};

}  // namespace inspect
