// Several symbols at one function are its aliases, or other functions that the compiler or the linker folded into it.
// Only the second kind can mean that a frame has the wrong name, so a symbol is an alias only on evidence.
#pragma once

#include "base/line_source.h"
#include "debuginfo/dwarf/source.h"
#include "symbolize/symbol_index.h"

namespace inspect {

enum class LinkerFolding { unknown, never, possible };

/// For one module. Safe to use from several threads.
class AliasFinder {
 public:
  /// `holders` are the other files that describe the symbols' binary.
  AliasFinder(const SymbolIndex& symbols, const std::vector<const Binary*>& holders);

  /// `symbol` starts where `function` does. `source` named that function, and is null if a symbol did.
  bool is_alias(const Symbol& symbol, const Frame& function, const LineSource* source) const;

 private:
  bool is_alias_by_symbols(const Symbol& symbol) const;
  bool is_defined_anywhere(const Symbol& symbol, const LineSource& source) const;
  bool describes_every_object(const dwarf::UnitFunctions& dwarf) const;

  const SymbolIndex& symbols_;
  std::vector<const Binary*> files_;
  LinkerFolding folding_ = LinkerFolding::unknown;
  Lazy<bool> describes_every_object_;
};

}  // namespace inspect
