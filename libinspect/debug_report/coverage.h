// Whether the debug info covers the code. A dSYM that lacks an object is sound, and so is DWARF to which one source
// added nothing, so only the functions that the symbol tables list can show the gap.
#pragma once

#include "symbolize/module.h"

namespace inspect {

struct Coverage {
  /// The program's own: those of is_toolchain_function() count only if they have lines.
  u64 functions = 0;
  /// The names of those that have no line, by address.
  std::vector<std::string> uncovered;
  /// One of those is in the debug map, so it was compiled with -g.
  bool lacks_mapped_function = false;
  /// The first damage that a lookup met. A function may have its line in spite of it, and lack its inlined calls.
  std::string damage;

  double percent() const {
    return functions == 0 ? 100
                          : 100.0 * static_cast<double>(functions - uncovered.size()) / static_cast<double>(functions);
  }
};

/// Whether the name, without its platform's underscore, is that of start-up code, a language's runtime, or something
/// that a compiler or linker makes. A build with -g has no lines for those either.
bool is_toolchain_function(std::string_view name);

/// If `best` is DWARF, a line that only the debug map gives does not count: it will not be there with the dSYM.
Coverage measure_coverage(const Module& module, SourceKind best, unsigned threads);

/// "2 of 40 functions have no lines: parse, lex".
std::string describe(const Coverage& coverage);

}  // namespace inspect
