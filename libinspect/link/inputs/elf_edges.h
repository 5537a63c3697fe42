// The edges of an ELF object: its relocations, its unwind table, and the sections that are tied to others.
#pragma once

#include "formats/elf/relocations.h"
#include "link/inputs/object_file.h"
#include "support/error.h"

namespace inspect::link {

/// From the file's own numbers for sections and symbols to those of its ObjectFile.
struct ElfNumbering {
  /// `none` for a table.
  std::vector<u32> atom_by_section;
  std::vector<Node> node_by_symbol;

  /// These two throw if there is no such section or symbol.
  u32 atom_of(u32 section) const {
    if (section >= atom_by_section.size()) {
      fail("a link names section {}, but there are only {}", section, atom_by_section.size());
    }
    return atom_by_section[section];
  }

  Node target_of(const elf::Relocation& relocation) const {
    if (relocation.symbol == 0) return {};
    if (relocation.symbol >= node_by_symbol.size()) {
      fail("symbol {} is named, but the table has only {}", relocation.symbol, node_by_symbol.size());
    }
    return node_by_symbol[relocation.symbol];
  }
};

/// Returns `edges` with the file's added. `object` has the file's atoms and symbols.
std::vector<Edge> read_elf_edges(const elf::File& file, const ObjectFile& object, const ElfNumbering& numbering,
                                 std::vector<Edge> edges);

}  // namespace inspect::link
