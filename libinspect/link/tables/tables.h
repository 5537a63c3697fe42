// A table is a run of input sections that is read as a whole, so that nothing refers to its entries one by one.
#pragma once

#include "link/inputs/link.h"

namespace inspect::link {

/// How a table's readers find it.
enum class TableKind {
  /// By the symbols that a linker makes for a section, such as `__start_X` and `section$start$SEGMENT$X`.
  section_bounds,
  /// By two symbols, of any name, that a linker script assigns.
  script_symbols,
  /// By variables that are placed before and after the entries, as in PE's `name$a` and `name$z`.
  markers,
  /// By asking dyld for the section, as `getsectiondata` does.
  lookup,
  /// The processor, a loader or start-up code knows where it is, and no input need refer to it.
  implicit,
};

struct Table {
  TableKind kind = TableKind::section_bounds;
  /// No two tables of a link share one.
  std::string name;
  /// The globals that stand for its start, its end or both.
  std::vector<u32> bounds;
  /// What was meant to be in it, in link order, with the entries of members that were never taken last.
  std::vector<u32> entries;
  /// Atoms that refer to a bound or a marker, or that look the section up.
  std::vector<u32> readers;
  /// Where a script assigns the bounds: the placements between them, as [first, last).
  std::optional<std::pair<u32, u32>> range;
  /// The output section that the bounds enclose. A script can assign them from another's address.
  std::string output;
  /// It is all of a Mach-O segment.
  bool is_segment = false;
  /// What reads an implicit table, such as "the processor".
  std::string_view implicit_reader;
  /// It is an implicit table that the processor reads.
  bool holds_vectors = false;
  /// Why the model cannot be trusted with this table.
  std::string gap;

  /// Whether the link puts the entry where the readers look.
  bool encloses(const Link& link, u32 entry) const;

  /// Null if no shared library of the link reads the bounds.
  const Global* bound_needed_by_library(const Graph& graph) const;
};

/// By kind, and then by name.
std::vector<Table> find_tables(const Link& link);

}  // namespace inspect::link
