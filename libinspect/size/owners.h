// Each source of names makes its claims. A function adds nothing if the file has no such source, and throws on damage.
#pragma once

#include "size/claims.h"
#include "symbolize/module.h"

namespace inspect::size {

struct Owners {
  Claims symbols;
  Claims units;
  /// `x.o` or `lib.a(x.o)`.
  Claims objects;
  /// Damage that left some bytes without an owner.
  Problems problems;
};

/// Which claims are worth the time that they take.
struct Wanted {
  bool symbols = false;
  bool units = false;
};

void claim_by_symbol_table(const Module& module, const Layout& layout, Owners& owners);
void claim_by_dwarf(const Module& module, const Layout& layout, Wanted wanted, Owners& owners);
void claim_by_debug_map(const Module& module, const Layout& layout, Owners& owners);
void claim_by_pdb(const Module& module, const Layout& layout, Wanted wanted, Owners& owners);
void claim_by_go_table(const Module& module, const Layout& layout, Owners& owners);

/// Names functions by asking about their addresses, for the sources that cannot be listed: stabs, Breakpad files and
/// indexes. A function's unit is then its source file.
void claim_by_lookups(const Module& module, const Layout& layout, Wanted wanted, Owners& owners);

void claim_objects_by_map(const link::LinkerMap& map, const Layout& layout, Owners& owners);
void claim_symbols_by_map(const link::LinkerMap& map, const Layout& layout, Owners& owners);

}  // namespace inspect::size
