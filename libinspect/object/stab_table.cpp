#include "object/stab_table.h"

#include <algorithm>
#include <unordered_map>

#include "formats/coff/relocations.h"
#include "formats/coff/symbols.h"
#include "formats/elf/relocations.h"
#include "formats/elf/symbols.h"
#include "formats/macho/symbols.h"

namespace inspect {
namespace {

void visit_symbol_table(const macho::File& file, const stabs::Visitor& visit) {
  const macho::SymbolTable table(file);
  table.for_each(0, table.size(), [&](u64 /*index*/, const macho::Symbol& symbol) {
    if (symbol.is_stab()) visit(as_stab(symbol));
  });
}

/// What an object's relocations add to each entry's value, by the entry's index. The value is the only field that
/// they touch, and always with a plain address, so their types need not be known.
using Biases = std::unordered_map<u64, u64>;

Biases elf_biases(const Binary& binary, size_t stab_section) {
  const elf::File& file = *binary.elf();
  const auto table = std::ranges::find_if(file.sections(), [&](const elf::Section& section) {
    return elf::holds_relocations(section) && section.info == stab_section;
  });
  Biases biases;
  if (table == file.sections().end()) return biases;
  const elf::SymbolTable symbols(file, file.section(table->link));
  for (const elf::Relocation& relocation : elf::read_relocations(file, *table)) {
    const elf::Symbol symbol = symbols[relocation.symbol];
    if (!symbol.is_in_section() || symbol.section >= binary.sections().size()) continue;
    biases[relocation.offset / stabs::section_entry_size] =
        binary.sections()[symbol.section].address + symbol.value + static_cast<u64>(relocation.addend);
  }
  return biases;
}

Biases coff_biases(const Binary& binary, size_t stab_section) {
  const coff::File& file = *binary.coff();
  const coff::SymbolTable symbols(file);
  Biases biases;
  for (const coff::Relocation& relocation : coff::read_relocations(file, file.sections()[stab_section])) {
    const coff::Symbol symbol = symbols[relocation.symbol];
    const auto section = static_cast<size_t>(symbol.section) - 1;
    if (section >= binary.sections().size()) continue;
    biases[relocation.offset / stabs::section_entry_size] = binary.sections()[section].address + symbol.value;
  }
  return biases;
}

void visit_section(const Binary& binary, const Section& entries, const stabs::Visitor& visit) {
  const Section* strings = binary.find_section(".stabstr");
  if (strings == nullptr) fail("has .stab but no .stabstr, which holds its names");
  Biases biases;
  if (binary.kind() == FileKind::object) {
    const auto index = static_cast<size_t>(&entries - binary.sections().data());
    biases = binary.elf() != nullptr ? elf_biases(binary, index) : coff_biases(binary, index);
  }
  const u64 high_bits = binary.image_base() >> 32 << 32;
  u64 index = 0;
  stabs::read_section(binary.contents(entries), binary.contents(*strings), binary.order(), [&](stabs::Stab stab) {
    const auto bias = biases.find(index++);
    stab.bias = bias != biases.end() ? bias->second : high_bits;
    visit(stab);
  });
}

/// Sorted. Nothing if the file has lost its local symbols, as after `ld -x`, which keeps their stabs.
std::optional<std::vector<u64>> symbol_addresses(const Binary& binary) {
  bool is_complete = binary.kind() == FileKind::object;
  std::vector<u64> addresses;
  for (const Symbol& symbol : binary.symbols()) {
    if (symbol.section == Symbol::no_section || symbol.kind == SymbolKind::marker) continue;
    addresses.push_back(symbol.address);
    is_complete |= symbol.binding == Binding::local;
  }
  std::ranges::sort(addresses);
  return is_complete ? std::optional(std::move(addresses)) : std::nullopt;
}

}  // namespace

stabs::Dialect stab_dialect(const Binary& binary) {
  return binary.format() == Format::macho ? stabs::Dialect::apple : stabs::Dialect::section;
}

void visit_stabs(const Binary& binary, const stabs::Visitor& visit) {
  if (const macho::File* file = binary.macho()) return visit_symbol_table(*file, visit);
  const Section* entries = binary.find_section(".stab");
  if (entries != nullptr && !binary.contents(*entries).empty()) visit_section(binary, *entries, visit);
}

stabs::Outline outline_stabs(const Binary& binary, std::span<const stabs::Stab> entries) {
  const Lazy<std::optional<std::vector<u64>>> addresses;
  return stabs::make_outline(entries, [&](u64 address) {
    const auto& known = addresses.get([&] { return symbol_addresses(binary); });
    return !known || std::ranges::binary_search(*known, address);
  });
}

}  // namespace inspect
