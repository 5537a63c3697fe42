// The tables in `__LINKEDIT`, and the fields of load commands that point to them.
#pragma once

#include "shipping/macho_writer.h"

namespace inspect::shipping {

enum class TableKind { other, symbols, strings, indirect_symbols, external_relocations, signature };

struct LinkeditTable {
  TableKind kind = TableKind::other;
  /// An index in the file's commands, and the place and size of the offset's field in that command.
  size_t command = 0;
  u32 field = 0;
  unsigned field_size = 4;
  u64 offset = 0;
  u64 size = 0;
};

inline constexpr u32 lc_dynamic_symbols = 0xb, lc_code_signature = 0x1d;

/// In the order of the commands, empty tables included. Throws for a command that is not known, since it may hold an
/// offset too.
std::vector<LinkeditTable> list_linkedit_tables(const macho::File& file);

/// An empty table if there is none of that kind.
LinkeditTable table_of_kind(std::span<const LinkeditTable> tables, TableKind kind);

Bytes contents_of(const macho::File& file, const LinkeditTable& table);

/// A symbol table without its stabs, and without their strings.
struct PlainSymbols {
  Buffer records;
  Buffer strings;
  /// For each old index, and for the old count: how many symbols before it remain.
  std::vector<u32> new_indexes;
};

PlainSymbols without_stabs(const macho::File& file, std::span<const LinkeditTable> tables);

}  // namespace inspect::shipping
