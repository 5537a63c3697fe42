#include "formats/macho/symbols.h"

namespace inspect::macho {

SymbolTable::SymbolTable(const File& file) : header_(file.header()) {
  std::optional<Reader> command = file.find_command(lc::symtab);
  if (!command) return;
  const u32 offset = command->read_u32();
  const u32 count = command->read_u32();
  const u32 names_offset = command->read_u32();
  const u32 names_size = command->read_u32();
  if (count == 0) return;
  records_ = slice(file.bytes(), offset, count * record_size(), "the symbol table");
  names_ = slice(file.bytes(), names_offset, names_size, "the string table");
}

Symbol SymbolTable::operator[](u64 index) const {
  if (index >= size()) fail("symbol {} is named, but the table has only {}", index, size());
  return read(Reader(records_, header_.order, "symbol table").at(index * record_size()), header_.is_64, names_);
}

}  // namespace inspect::macho
