#pragma once

#include "formats/macho/file.h"

namespace inspect::macho {

/// An `nlist` entry: a symbol or a stab.
struct Symbol {
  /// The string table from the name on. Measuring every name would touch the whole table.
  std::string_view name_onwards;
  u64 value = 0;
  u16 description = 0;
  u8 type = 0;
  /// Counts from 1; 0 is no section.
  u8 section = 0;

  std::string_view name() const { return until_nul(name_onwards); }
  bool is_stab() const { return (type & n::stab_mask) != 0; }
  bool is_external() const { return (type & n::external) != 0; }
  bool is_private_external() const { return (type & n::private_external) != 0; }
  bool is_in_section() const { return !is_stab() && (type & n::type_mask) == n::section; }
  bool is_undefined() const { return !is_stab() && (type & n::type_mask) == n::undefined && value == 0; }
  /// A tentative definition, whose value is its size.
  bool is_common() const { return !is_stab() && (type & n::type_mask) == n::undefined && value != 0; }
};

/// A common symbol has no place until it is linked, so an object's DWARF is relocated to this one.
inline u64 placeholder_address(u64 symbol_index) { return 0xe0000000 + symbol_index * 16; }

/// Decodes each entry when it is asked for.
class SymbolTable {
 public:
  SymbolTable() = default;
  explicit SymbolTable(const File& file);

  u64 size() const { return records_.size() / record_size(); }

  /// Throws if there is no such entry.
  Symbol operator[](u64 index) const;

  /// Calls `visit(index, symbol)` for the entries from `first` up to `end`. It is several times faster than indexing.
  template <typename Visit>
  [[gnu::always_inline]] void for_each(u64 first, u64 end, const Visit& visit) const {
    const auto visit_all = [&](ByteOrder order, bool is_64) __attribute__((always_inline)) {
      const Bytes names = names_;
      Reader in = Reader(records_, order, "symbol table").at(first * record_size());
      for (u64 index = first; index < end; ++index) {
        const Bytes record = in.read_bytes(is_64 ? 16 : 12);
        visit(index, read(Reader(record, order, "symbol table"), is_64, names));
      }
    };
    // The usual layout gets a loop of its own, in which the compiler drops the tests of each field.
    if (header_.is_64 && header_.order == ByteOrder::little) return visit_all(ByteOrder::little, true);
    visit_all(header_.order, header_.is_64);
  }

 private:
  [[gnu::always_inline]] static Symbol read(Reader in, bool is_64, Bytes names) {
    Symbol symbol;
    // Offset 0 means no name, although ld64 starts the table with a space.
    if (const u32 name_offset = in.read_u32(); name_offset != 0) symbol.name_onwards = table_tail(names, name_offset);
    symbol.type = in.read_u8();
    symbol.section = in.read_u8();
    symbol.description = in.read_u16();
    symbol.value = in.read_word(is_64);
    return symbol;
  }

  u64 record_size() const { return header_.is_64 ? 16 : 12; }

  Header header_;
  Bytes records_;
  Bytes names_;
};

}  // namespace inspect::macho
