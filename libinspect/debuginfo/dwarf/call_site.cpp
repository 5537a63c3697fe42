#include "debuginfo/dwarf/call_site.h"

#include <algorithm>
#include <bit>

#include "support/hash_table.h"

namespace inspect::dwarf {

const Callee*& CallSiteReader::cell_of(const Unit& unit, u64 origin) const {
  const std::span<const Callee*> cells = recent_.get(arena_, [&] {
    constexpr u64 bytes_for_each_cell = 256;
    const u64 wanted = (unit.header().end - unit.header().offset) / bytes_for_each_cell;
    return arena_.copy(std::vector<const Callee*>(std::bit_ceil(std::clamp<u64>(wanted, 1, 4096))));
  });
  return cells[(scatter(origin) >> 32) & (cells.size() - 1)];
}

CallSite CallSiteReader::read(const Unit& unit, u64 offset) const {
  CallSite site;
  Value origin;
  Value low_pc;
  bool has_own_declaration = false;
  unit.read_entry(offset, [&](u16 name, const Value& value) {
    if (name == at::abstract_origin) origin = value;
    if (name == at::low_pc) low_pc = value;
    if (name == at::call_file) site.file_number = static_cast<u32>(value.number);
    if (name == at::call_line) site.line = static_cast<u32>(value.number);
    if (name == at::call_column) site.column = static_cast<u32>(value.number);
    if (name == at::gnu_discriminator) site.discriminator = static_cast<u32>(value.number);
    has_own_declaration |= name == at::name || name == at::decl_file || name == at::decl_line;
  });
  if (site.file_number) site.file = unit.file_path(*site.file_number);

  const EntryReference call{&unit, offset};
  try {
    if (low_pc) site.start = unit.code_address(low_pc);
    const EntryReference callee = origin ? unit.reference(origin) : call;
    if (has_own_declaration) {
      site.callee = arena_.make(Callee{call, read_name(callee)});
      return site;
    }
    const std::atomic_ref cell(cell_of(unit, callee.offset));
    site.callee = cell.load(std::memory_order_acquire);
    if (site.callee == nullptr || site.callee->entry != callee) {
      site.callee = arena_.make(Callee{callee, read_name(callee)});
      cell.store(site.callee, std::memory_order_release);
    }
  } catch (const Error& error) {
    site.callee = arena_.make(Callee{.entry = call, .problem = StoredReason::keep(error, arena_)});
  }
  return site;
}

}  // namespace inspect::dwarf
