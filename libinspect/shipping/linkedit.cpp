#include "shipping/linkedit.h"

#include <algorithm>

#include "formats/macho/symbols.h"

namespace inspect::shipping {
namespace {

/// The commands of <mach-o/loader.h> that are an offset and a size in `__LINKEDIT`.
constexpr u32 data_commands[] = {
    0x1e,        // LC_SEGMENT_SPLIT_INFO
    0x26,        // LC_FUNCTION_STARTS
    0x29,        // LC_DATA_IN_CODE
    0x2b,        // LC_DYLIB_CODE_SIGN_DRS
    0x2e,        // LC_LINKER_OPTIMIZATION_HINT
    0x80000033,  // LC_DYLD_EXPORTS_TRIE
    0x80000034,  // LC_DYLD_CHAINED_FIXUPS
    0x36,        // LC_ATOM_INFO
    0x37,        // LC_FUNCTION_VARIANTS
    0x38,        // LC_FUNCTION_VARIANT_FIXUPS
    0x3a,        // LC_LAZY_LOAD_DYLIB_INFO
};

/// Those that point to nothing there.
constexpr u32 self_contained_commands[] = {
    0x01, 0x19,                                                        // segments
    0x04, 0x05, 0x11, 0x1a,       0x80000028,                          // entry points
    0x0c, 0x0d, 0x10, 0x20,       0x80000018, 0x8000001f, 0x80000023,  // libraries
    0x0e, 0x0f, 0x27, 0x8000001c,                                // the dynamic linker's name, environment and run paths
    0x12, 0x13, 0x14, 0x15,                                      // umbrella frameworks
    0x24, 0x25, 0x2a, 0x2f,       0x30,       0x32,       0x39,  // versions, and the target
    0x08, 0x17, 0x1b, 0x2d,                                      // identities, and options for the linker
    0x21, 0x2c,                                                  // the encrypted range, which is in `__TEXT`
};

constexpr u32 lc_two_level_hints = 0x16, lc_dyld_info = 0x22, lc_dyld_info_only = 0x80000022, lc_note = 0x31;

bool has_type(std::span<const u32> types, u32 type) { return std::ranges::find(types, type) != types.end(); }

void add_tables_of(const macho::File& file, size_t index, std::vector<LinkeditTable>& tables) {
  const macho::LoadCommand& command = file.commands()[index];
  const Reader fields = file.reader(command.bytes, "load command");
  // Each offset is followed by a count.
  const auto add = [&](u32 field, u64 item_size, TableKind kind = TableKind::other) {
    Reader in = fields.at(field);
    const u64 offset = in.read_u32();
    tables.push_back(
        {.kind = kind, .command = index, .field = field, .offset = offset, .size = in.read_u32() * item_size});
  };
  if (command.type == macho::lc::symtab) {
    add(8, RecordLayout(file.header()).symbol_size, TableKind::symbols);
    add(16, 1, TableKind::strings);
  } else if (command.type == lc_dynamic_symbols) {
    for (const u32 field : {32, 40, 48}) {
      add(field, 1);
      if (tables.back().size != 0)
        fail(ReasonCode::unsupported, "it has a table of modules, as libraries had before Mac OS X 10.5");
    }
    add(56, 4, TableKind::indirect_symbols);
    add(64, 8, TableKind::external_relocations);
    add(72, 8);
  } else if (command.type == lc_dyld_info || command.type == lc_dyld_info_only) {
    for (const u32 field : {8, 16, 24, 32, 40}) add(field, 1);
  } else if (command.type == lc_code_signature) {
    add(8, 1, TableKind::signature);
  } else if (command.type == lc_two_level_hints) {
    add(8, 4);
  } else if (command.type == lc_note) {
    Reader in = fields.at(24);
    const u64 offset = in.read_u64();
    tables.push_back({.command = index, .field = 24, .field_size = 8, .offset = offset, .size = in.read_u64()});
  } else if (has_type(data_commands, command.type)) {
    add(8, 1);
  } else if (!has_type(self_contained_commands, command.type)) {
    fail(ReasonCode::unsupported,
         "load command {} is of type {:#x}, which is not known and may hold an offset that would have to move", index,
         command.type);
  }
}

/// A field of the new symbol table that holds an offset in the old strings.
struct StringUse {
  u64 old_offset = 0;
  u64 field = 0;
  unsigned field_size = 4;
};

/// A linker may point one name into the tail of another. They stay shared, so the table cannot grow.
void copy_strings(Bytes old, std::vector<StringUse> uses, RecordWriter& records, Buffer& strings) {
  strings = {' ', 0};
  std::ranges::sort(uses, {}, &StringUse::old_offset);
  u64 copied_end = 0;
  for (const StringUse& use : uses) {
    if (use.old_offset >= old.size()) fail("a symbol's name is outside the string table");
    if (use.old_offset >= copied_end) {
      const std::string_view name = until_nul(table_tail(old, use.old_offset));
      strings.insert(strings.end(), name.begin(), name.end());
      strings.push_back(0);
      copied_end = use.old_offset + name.size() + 1;
    }
    records.set(use.field, strings.size() - (copied_end - use.old_offset), use.field_size);
  }
}

}  // namespace

std::vector<LinkeditTable> list_linkedit_tables(const macho::File& file) {
  std::vector<LinkeditTable> tables;
  for (size_t index = 0; index < file.commands().size(); ++index) add_tables_of(file, index, tables);
  for (const TableKind kind : {TableKind::symbols, TableKind::indirect_symbols, TableKind::signature}) {
    if (std::ranges::count(tables, kind, &LinkeditTable::kind) > 1)
      fail("it repeats a load command that must be unique");
  }
  return tables;
}

LinkeditTable table_of_kind(std::span<const LinkeditTable> tables, TableKind kind) {
  const auto found = std::ranges::find(tables, kind, &LinkeditTable::kind);
  return found == tables.end() ? LinkeditTable() : *found;
}

Bytes contents_of(const macho::File& file, const LinkeditTable& table) {
  return table.size == 0 ? Bytes() : slice(file.bytes(), table.offset, table.size, "a table of __LINKEDIT");
}

PlainSymbols without_stabs(const macho::File& file, std::span<const LinkeditTable> tables) {
  const RecordLayout layout(file.header());
  const macho::SymbolTable symbols(file);
  const Bytes old_records = contents_of(file, table_of_kind(tables, TableKind::symbols));
  PlainSymbols plain;
  RecordWriter out(plain.records, file.header());
  std::vector<StringUse> uses;
  for (u64 index = 0; index <= symbols.size(); ++index) {
    const u64 start = plain.records.size();
    plain.new_indexes.push_back(static_cast<u32>(start / layout.symbol_size));
    if (index == symbols.size() || symbols[index].is_stab()) continue;
    const Bytes record = old_records.subspan(index * layout.symbol_size, layout.symbol_size);
    out.add(record);
    if (const u32 name = file.reader(record, "symbol table").read_u32(); name != 0) uses.push_back({name, start});
    // A re-exported symbol's value is the offset of its other name.
    if (const macho::Symbol symbol = symbols[index];
        (symbol.type & macho::n::type_mask) == macho::n::indirect && symbol.value != 0)
      uses.push_back({symbol.value, start + 8, static_cast<unsigned>(layout.word)});
  }
  copy_strings(contents_of(file, table_of_kind(tables, TableKind::strings)), std::move(uses), out, plain.strings);
  return plain;
}

}  // namespace inspect::shipping
