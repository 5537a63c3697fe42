#include "size/measurement.h"

#include <algorithm>
#include <array>

#include "formats/coff/file.h"

namespace inspect::size {
namespace {

/// A map has no build ID, so its sections and symbols must be where the binary has them.
void check_map(const link::LinkerMap& map, const Binary& binary, const Layout& layout) {
  const auto refuse = [&](const std::string& evidence) {
    fail(ReasonCode::other_build, "{} is not the map of {}: {}", map.path, binary.name(), evidence);
  };
  std::map<std::pair<std::string_view, u64>, u64> sizes;
  for (const link::LinkerMap::Section& section : map.sections) sizes[{section.name, section.address}] += section.size;
  size_t matched = 0;
  for (const Part& part : layout.parts()) {
    if (part.sizes.memory == 0 || part.name.starts_with('[')) continue;
    const auto found = sizes.find({part.name, part.address});
    // Tools add sections after the link, such as a signature, but never the code.
    if (found == sizes.end() && part.is_code) refuse(fmt::format("it has no {} at {:#x}", part.name, part.address));
    if (found == sizes.end()) continue;
    if (found->second != part.sizes.memory) {
      refuse(fmt::format("its {} has {} bytes, not {}", part.name, found->second, part.sizes.memory));
    }
    ++matched;
  }
  if (matched == 0) refuse("they have no section in common");
  // The other layouts list local symbols, which may be namesakes of one that stripping has left.
  if (map.layout != link::LinkerMap::Layout::gnu) return;
  std::unordered_map<std::string_view, u64> addresses;
  for (const Symbol& symbol : binary.symbols()) {
    const bool is_plain = symbol.kind == SymbolKind::function || symbol.kind == SymbolKind::data;
    if (!is_plain || symbol.binding == Binding::local || binary.format() == Format::pe) continue;
    // A name that several symbols have proves nothing.
    if (!addresses.emplace(symbol.name(), symbol.address).second) addresses[symbol.name()] = ~u64{0};
  }
  for (const link::LinkerMap::Section& section : map.sections) {
    for (const link::LinkerMap::Piece& piece : section.pieces) {
      if (piece.object.empty()) continue;
      for (const link::LinkerMap::Symbol& symbol : piece.symbols) {
        const auto found = addresses.find(symbol.name);
        if (found == addresses.end() || found->second == ~u64{0} || (found->second | 1) == (symbol.address | 1))
          continue;
        refuse(fmt::format("it has {} at {:#x}, not {:#x}", symbol.name, symbol.address, found->second));
      }
    }
  }
}

/// Stripping takes the local symbols first.
bool has_local_functions(const Module& module) {
  return module.binary().kind() == FileKind::object ||
         std::ranges::any_of(module.symbols().all(), [](const Symbol* symbol) {
           return symbol->binding == Binding::local && symbol->kind == SymbolKind::function;
         });
}

/// A small program may have had no local function to lose.
bool has_lost_symbols(const Module& module) {
  const Binary& binary = module.binary();
  if (binary.elf() != nullptr) return binary.find_section(".symtab") == nullptr;
  if (binary.coff() != nullptr) return binary.coff()->header().symbol_count == 0;
  bool has_nameless_function = true;
  ignoring_damage([&] {
    has_nameless_function = std::ranges::any_of(binary.function_bounds(), [&](const FunctionBounds& function) {
      return module.symbols().starting_at({function.begin}).empty();
    });
  });
  return has_nameless_function;
}

void find_owners(const Module& module, Wanted wanted, Measurement& result) {
  const Layout& layout = result.layout;
  Owners& owners = result.owners;
  const auto run = [&](const auto& step) { attempt(owners.problems, step); };
  const bool lacks_symbols = !has_local_functions(module);
  // An export reaches only to its first return, so what the PDB says of it comes first.
  if (module.binary().format() == Format::pe && module.dwarf_homes().main() == nullptr) {
    run([&] { claim_by_pdb(module, layout, wanted, owners); });
    if (!owners.units.empty()) return;
  }
  run([&] { claim_by_symbol_table(module, layout, owners); });
  const Wanted missing{.symbols = wanted.symbols && lacks_symbols, .units = wanted.units};
  if (missing.symbols || missing.units) run([&] { claim_by_dwarf(module, layout, missing, owners); });
  run([&] { claim_by_debug_map(module, layout, owners); });
  if (!owners.units.empty() || (!missing.symbols && !missing.units)) return;
  const size_t symbol_count = owners.symbols.owner_count();
  if (lacks_symbols) run([&] { claim_by_go_table(module, layout, owners); });
  const bool is_go = owners.symbols.owner_count() != symbol_count;
  if (missing.units || !is_go) run([&] { claim_by_lookups(module, layout, missing, owners); });
  result.is_stripped = lacks_symbols && owners.symbols.owner_count() == symbol_count && has_lost_symbols(module);
}

/// Walks one set of settled claims along the line of positions.
class ClaimCursor {
 public:
  explicit ClaimCursor(const Claims& claims) : claims_(claims.settled()) {}

  /// Positions must not decrease. Lowers `end` to where the answer changes.
  u32 owner_at(u64 position, u64& end) {
    while (next_ < claims_.size() && claims_[next_].positions.end <= position) ++next_;
    if (next_ == claims_.size()) return nobody;
    const Claims::Claim& claim = claims_[next_];
    const bool is_inside = claim.positions.begin <= position;
    end = std::min(end, is_inside ? claim.positions.end : claim.positions.begin);
    return is_inside ? claim.owner : nobody;
  }

 private:
  std::vector<Claims::Claim> claims_;
  size_t next_ = 0;
};

std::vector<Cell> cut_into_cells(const Layout& layout, const Owners& owners) {
  ClaimCursor symbols(owners.symbols);
  ClaimCursor units(owners.units);
  ClaimCursor objects(owners.objects);
  std::vector<Cell> cells;
  for (u32 index = 0; index < layout.parts().size(); ++index) {
    const Part& part = layout.parts()[index];
    for (u64 position = part.position; position < part.position + part.length();) {
      u64 end = part.position + part.length();
      Cell cell{
          index, symbols.owner_at(position, end), units.owner_at(position, end), objects.owner_at(position, end), {}};
      cell.sizes = part.sizes_of({position, end});
      cells.push_back(cell);
      position = end;
    }
  }
  return cells;
}

/// Debug info does not describe strings, vtables or unwind tables, but a map says whose they are. An object that has
/// one unit gives it all of its bytes, and one that has none stands in for its unit.
void complete_units_from_objects(Measurement& result) {
  constexpr u32 several = nobody - 1;
  Owners& owners = result.owners;
  std::vector<u32> unit_of(owners.objects.owner_count(), nobody);
  for (const Cell& cell : result.cells) {
    if (cell.object == nobody || cell.unit == nobody) continue;
    u32& unit = unit_of[cell.object];
    unit = unit == nobody || unit == cell.unit ? cell.unit : several;
  }
  for (Cell& cell : result.cells) {
    if (cell.object == nobody || cell.unit != nobody) continue;
    u32& unit = unit_of[cell.object];
    if (unit >= several) unit = owners.units.owner(owners.objects.name(cell.object));
    cell.unit = unit;
  }
}

}  // namespace

std::string_view name_of(Grouping grouping) {
  constexpr std::array names{"section", "symbol", "unit", "object", "library"};
  return names[static_cast<size_t>(grouping)];
}

bool Measurement::knows(Grouping grouping) const {
  switch (grouping) {
    case Grouping::section: return true;
    case Grouping::symbol: return !owners.symbols.empty();
    case Grouping::object: return !owners.objects.empty();
    default: return !owners.units.empty() || !owners.objects.empty();
  }
}

Measurement measure(const Build& build, std::span<const Grouping> groupings) {
  const auto is_asked = [&](Grouping grouping) { return std::ranges::count(groupings, grouping) != 0; };
  Problems problems;
  Measurement result{.layout = with_context(build.name(), [&] {
                       return build.module != nullptr ? Layout(build.module->binary(), problems) : Layout(*build.map);
                     })};
  for (const std::string& problem : problems) result.owners.problems.push_back(build.name() + ": " + problem);
  if (build.map != nullptr) {
    for (const std::string& problem : build.map->problems) {
      result.owners.problems.push_back(build.map->path + ": " + problem);
    }
    if (build.module != nullptr) check_map(*build.map, build.module->binary(), result.layout);
    claim_objects_by_map(*build.map, result.layout, result.owners);
  }
  const bool lacks_objects = build.map == nullptr && (is_asked(Grouping::library) || is_asked(Grouping::object));
  const Wanted wanted{.symbols = is_asked(Grouping::symbol), .units = is_asked(Grouping::unit) || lacks_objects};
  if (build.module != nullptr && (wanted.symbols || wanted.units)) find_owners(*build.module, wanted, result);
  if (build.map != nullptr && wanted.symbols && (build.module == nullptr || result.is_stripped)) {
    claim_symbols_by_map(*build.map, result.layout, result.owners);
    result.has_inferred_sizes = build.map->layout == link::LinkerMap::Layout::gnu;
    result.is_stripped = false;
  }
  result.cells = cut_into_cells(result.layout, result.owners);
  complete_units_from_objects(result);
  return result;
}

}  // namespace inspect::size
