#include "size/owners.h"

#include <algorithm>

#include "debuginfo/stabs/debug_map.h"
#include "formats/elf/file.h"
#include "object/section_storage.h"
#include "object/stab_table.h"
#include "symbolize/pclntab_source_search.h"

namespace inspect::size {
namespace {

/// ELF sizes its symbols, and one with no size is a label such as `_etext`, unless it is a function in assembly.
/// The other formats size none, so there a symbol reaches to the next.
u64 extent_of(const Module& module, const Symbol& symbol) {
  if (symbol.size != 0) return symbol.size;
  if (module.binary().image_format() == Format::elf && symbol.kind != SymbolKind::function) return 0;
  const SymbolIndex::Match match = module.symbols().covering({symbol.address});
  return match && match.symbol->address == symbol.address ? match.size : 0;
}

/// The part for each of a file's sections. A debug file has its binary's sections under other numbers.
std::vector<const Part*> parts_of_sections(const Binary& holder, const Layout& layout) {
  std::vector<const Part*> parts;
  for (const Section& section : holder.sections()) parts.push_back(layout.find(full_name(section), section.address));
  return parts;
}

/// A thread-local ELF symbol's value is its offset in the TLS segment.
u64 thread_data_base(const Binary& binary) {
  constexpr u32 pt_tls = 7;
  const elf::Segment* segment = binary.elf() != nullptr ? binary.elf()->find_segment(pt_tls) : nullptr;
  return segment != nullptr ? segment->address : 0;
}

/// MinGW's linker leaves a symbol at the start of each input section, and the symbol before it ends there.
std::vector<u64> input_section_starts(const Binary& holder) {
  std::vector<u64> starts;
  if (holder.coff() == nullptr) return starts;
  for (const Symbol& symbol : holder.symbols()) {
    if (symbol.kind == SymbolKind::marker && symbol.name_onwards.starts_with('.')) starts.push_back(symbol.address);
  }
  std::ranges::sort(starts);
  return starts;
}

/// `f` for `.text.f`, which is how GNU ld's map shows a static function. It lists only the symbols that are global.
std::string_view symbol_in_section_name(std::string_view section) {
  for (const std::string_view prefix : {".text.unlikely.", ".text.startup.", ".text.hot.", ".text.exit.", ".text.",
                                        ".rodata.", ".data.rel.ro.local.", ".data.rel.ro.", ".data.rel.local.",
                                        ".data.rel.", ".data.", ".bss.", ".sdata.", ".sbss.", ".tdata.", ".tbss."}) {
    if (section == prefix.substr(0, prefix.size() - 1)) break;
    if (!section.starts_with(prefix)) continue;
    const std::string_view name = section.substr(prefix.size());
    const bool is_literal = name.starts_with("str1.") || name.starts_with("str4.") || name.starts_with("cst") ||
                            name.starts_with(".L") || name.find(".str1.") != name.npos;
    return is_literal ? "" : name;
  }
  return {};
}

void claim_piece_symbols(const link::LinkerMap& map, const link::LinkerMap::Piece& piece, const Part* part,
                         Claims& claims) {
  const AddressRange whole{piece.address, piece.address + piece.size};
  std::vector<link::LinkerMap::Symbol> symbols = piece.symbols;
  // lld lists Arm's mapping symbols, and Thumb functions with their bit set.
  std::erase_if(symbols,
                [&](const auto& symbol) { return symbol.name.starts_with('$') || !whole.contains(symbol.address); });
  const bool has_thumb =
      std::ranges::any_of(piece.symbols, [](const auto& symbol) { return symbol.name.starts_with("$t"); });
  for (auto& symbol : symbols) symbol.address &= has_thumb ? ~u64{1} : ~u64{0};
  std::ranges::stable_sort(symbols, {}, &link::LinkerMap::Symbol::address);
  for (const auto& symbol : symbols) {
    const auto next = std::ranges::upper_bound(symbols, symbol.address, {}, &link::LinkerMap::Symbol::address);
    const u64 end = symbol.size != 0 ? symbol.address + symbol.size : next != symbols.end() ? next->address : whole.end;
    const bool has_prefix = map.layout == link::LinkerMap::Layout::ld64 && symbol.name.starts_with('_');
    claims.add(part, {symbol.address, end}, claims.owner(symbol.name.substr(has_prefix ? 1 : 0)));
  }
  const std::string_view implied = symbols.empty() ? symbol_in_section_name(piece.section) : "";
  if (!implied.empty()) claims.add(part, whole, claims.owner(implied));
}

}  // namespace

void claim_by_symbol_table(const Module& module, const Layout& layout, Owners& owners) {
  std::vector<const Binary*> holders = module.symbol_holders();
  holders.insert(holders.begin(), &module.binary());
  std::vector<std::vector<const Part*>> parts;
  std::vector<u64> starts;
  for (const Binary* holder : holders) {
    parts.push_back(parts_of_sections(*holder, layout));
    if (starts.empty()) starts = input_section_starts(*holder);
  }
  const auto claim = [&](const Symbol& symbol, AddressRange range) {
    const Part* part = nullptr;
    for (size_t index = 0; index < holders.size() && symbol.section != Symbol::no_section; ++index) {
      const std::vector<Symbol>& table = holders[index]->symbols();
      const bool is_own = !std::less()(&symbol, table.data()) && std::less()(&symbol, table.data() + table.size());
      if (is_own) part = parts[index][symbol.section];
    }
    if (part == nullptr && symbol.kind != SymbolKind::thread_data) part = layout.part_at(symbol.address);
    owners.symbols.add(part, range, owners.symbols.owner(symbol.unprefixed_name()));
  };
  for (const Symbol* symbol : module.symbols().all()) {
    u64 end = symbol->address + extent_of(module, *symbol);
    const auto next = std::ranges::upper_bound(starts, symbol->address);
    if (next != starts.end()) end = std::min(end, *next);
    if (end > symbol->address) claim(*symbol, {symbol->address, end});
  }
  const u64 base = thread_data_base(module.binary());
  for (const Binary* holder : holders) {
    for (const Symbol& symbol : holder->symbols()) {
      const u64 address = base + symbol.address;
      if (symbol.kind == SymbolKind::thread_data) claim(symbol, {address, address + symbol.size});
    }
  }
}

void claim_by_debug_map(const Module& module, const Layout& layout, Owners& owners) {
  if (module.binary().macho() == nullptr) return;
  stabs::DebugMap map;
  visit_stabs(module.binary(), [&](const stabs::Stab& stab) { map.add(stab); });
  const bool names_units = owners.units.empty();
  const bool names_objects = owners.objects.empty();
  for (const stabs::MapObject& object : map.objects()) {
    const std::string name =
        object.member.empty() ? std::string(object.path) : fmt::format("{}({})", object.path, object.member);
    const std::string source = object.source();
    for (const stabs::MapSymbol& symbol : object.symbols) {
      std::optional<u64> address = symbol.address;
      if (!address) {
        for (const Symbol* found : module.symbols().named(symbol.name())) {
          if (!address || found->binding != Binding::local) address = found->address;
        }
      }
      if (!address) continue;
      const u64 size = symbol.size != 0 ? symbol.size : module.symbols().covering({*address}).size;
      const Part* part = layout.part_at(*address);
      const AddressRange range{*address, *address + size};
      if (names_objects) owners.objects.add(part, range, owners.objects.owner(name));
      if (names_units) owners.units.add(part, range, owners.units.owner(source.empty() ? name : source));
    }
  }
}

void claim_by_go_table(const Module& module, const Layout& layout, Owners& owners) {
  const std::optional<GoTables> tables = find_go_tables(module.binary());
  if (!tables) return;
  const pclntab::Table& table = tables->module.table;
  const std::vector<pclntab::TextRun>& text = tables->module.text;
  auto run = text.begin();
  for (u64 index = 0; index < table.function_count(); ++index) {
    const u32 offset = table.start_of(index);
    while (run + 1 != text.end() && run[1].offset <= offset) ++run;
    const u64 begin = run->addresses.begin + (offset - run->offset);
    const u64 end = std::min(run->addresses.end, begin + (table.start_of(index + 1) - offset));
    owners.symbols.add(layout.part_at(begin), {begin, end}, owners.symbols.owner(table.name_of(index)));
  }
}

void claim_by_lookups(const Module& module, const Layout& layout, Wanted wanted, Owners& owners) {
  // Each function is asked about once if the symbols say where it is, and otherwise wherever the answer may change.
  const std::vector<Claims::Claim> functions = owners.symbols.settled();
  auto function = functions.begin();
  Answer answer;
  for (const Part& part : layout.parts()) {
    if (!part.is_code || part.sizes.flash == 0) continue;
    for (u64 offset = 0; offset < part.sizes.flash;) {
      const u64 position = part.position + offset;
      while (function != functions.end() && function->positions.end <= position) ++function;
      const bool is_named = function != functions.end() && function->positions.contains(position);
      const u64 address = part.address + offset;
      answer.clear();
      u64 end = address + (is_named ? function->positions.end - position : 0);
      if (is_named && wanted.units) module.find_code({.address = {address}}, answer);
      if (!is_named) end = module.find_run({.address = {address}}, nullptr, answer).end;
      if (end <= address) break;
      offset += std::min(end - address, part.sizes.flash - offset);
      if (answer.frames.empty() || answer.source == SourceKind::symbols) continue;
      const Frame& outer = answer.frames.back();
      if (!is_named && !outer.function.empty()) {
        owners.symbols.add(&part, {address, end}, owners.symbols.owner(outer.function));
      }
      if (wanted.units && !outer.file.empty()) owners.units.add(&part, {address, end}, owners.units.owner(outer.file));
    }
  }
}

void claim_objects_by_map(const link::LinkerMap& map, const Layout& layout, Owners& owners) {
  for (const link::LinkerMap::Section& section : map.sections) {
    const Part* part = layout.find(section.name, section.address);
    if (part != nullptr && part->is_packed) continue;
    for (const link::LinkerMap::Piece& piece : section.pieces) {
      if (piece.object.empty() || piece.size == 0) continue;
      owners.objects.add(part, {piece.address, piece.address + piece.size}, owners.objects.owner(piece.object));
    }
  }
}

void claim_symbols_by_map(const link::LinkerMap& map, const Layout& layout, Owners& owners) {
  for (const link::LinkerMap::Section& section : map.sections) {
    const Part* part = layout.find(section.name, section.address);
    if (part == nullptr || part->sizes.memory == 0) continue;
    for (const link::LinkerMap::Piece& piece : section.pieces) claim_piece_symbols(map, piece, part, owners.symbols);
  }
}

}  // namespace inspect::size
