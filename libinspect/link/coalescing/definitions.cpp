#include "link/coalescing/definitions.h"

#include <algorithm>
#include <array>

namespace inspect::coalescing {
namespace {

using link::none;

bool is_debug_section(const link::Atom& atom) {
  return atom.section.starts_with(".debug") || atom.section.starts_with(".zdebug");
}

Rule rule_of(link::Selection selection) {
  switch (selection) {
    case link::Selection::no_duplicates: return Rule::no_duplicates;
    case link::Selection::same_size: return Rule::same_size;
    case link::Selection::exact_match: return Rule::exact_match;
    case link::Selection::largest: return Rule::largest;
    default: return Rule::any;
  }
}

Rule rule_of(const link::FileSymbol& symbol, const link::Extent& extent) {
  if (extent.selection != link::Selection::not_comdat) return rule_of(extent.selection);
  if (symbol.definition == link::Definition::weak) return Rule::weak;
  if (symbol.definition == link::Definition::common) return Rule::common;
  return extent.is_in_coalesced_section ? Rule::coalesced_section : Rule::strong;
}

class DefinitionReader {
 public:
  DefinitionReader(const link::Graph& graph, const link::LinkedFile& file, Format format)
      : graph_(graph), file_(file), object_(*file.object), format_(format) {}

  std::vector<Definition> read() {
    const std::vector<link::Extent> extents = object_.read_extents();
    for (size_t index = 0; index < object_.symbols.size(); ++index) {
      if (competes(object_.symbols[index], extents[index])) add(object_.symbols[index], extents[index]);
    }
    if (object_.kind != link::ObjectKind::object) return std::move(definitions_);
    if (format_ == Format::elf) add_groups();
    if (format_ == Format::macho) count_weak_atoms();
    if (format_ == Format::coff) count_comdat_sections();
    return std::move(definitions_);
  }

 private:
  bool competes(const link::FileSymbol& symbol, const link::Extent& extent) const {
    if (symbol.definition <= link::Definition::library) return false;
    if (object_.kind == link::ObjectKind::library) return !symbol.is_hidden;
    // A COFF COMDAT's other symbols go wherever its own does, and `.weak.` names the body of a weak external.
    return format_ != Format::coff ||
           (extent.selection != link::Selection::associative && !symbol.name.starts_with(".weak."));
  }

  void add(const link::FileSymbol& symbol, const link::Extent& extent) {
    const Rule rule = rule_of(symbol, extent);
    Definition& definition = definitions_.emplace_back(
        Definition{.name = symbol.name,
                   .global = graph_.find(symbol.name),
                   .rule = rule,
                   .yields = rule != Rule::strong && rule != Rule::coalesced_section && rule != Rule::no_duplicates,
                   .is_code = symbol.is_function,
                   .size = extent.size});
    const u32 atom = atoms_.emplace_back(object_.kind == link::ObjectKind::object ? symbol.atom : none);
    if (atom == none) return;
    definition.extent = {extent.section, extent.offset, extent.size};
    definition.is_code |= object_.atoms[atom].has(link::trait::code);
    definition.is_in_unsplit_section = object_.atoms[atom].has(link::trait::unsplit);
    if (rule == Rule::common) definition.size = object_.atoms[atom].size;
  }

  /// The symbols of a group leave with it, however strong they are.
  void add_groups() {
    std::vector<u32> group_of(object_.atoms.size(), none);
    for (u32 index = 0; index < object_.comdats.size(); ++index) {
      for (const u32 atom : object_.comdats[index].atoms) group_of[atom] = index;
    }
    std::vector<bool> is_counted(object_.comdats.size());
    for (size_t index = 0; index < atoms_.size(); ++index) {
      const u32 number = atoms_[index] == none ? none : group_of[atoms_[index]];
      if (number == none) continue;
      const link::Comdat& group = object_.comdats[number];
      Definition& definition = definitions_[index];
      join(group, definition);
      if (is_counted[number] || (!group.is_linkonce && group.signature != definition.name)) continue;
      is_counted[number] = true;
      count(group, definition);
    }
    for (u32 index = 0; index < object_.comdats.size(); ++index) {
      if (!is_counted[index]) add_signature(object_.comdats[index]);
    }
  }

  void add_signature(const link::Comdat& group) {
    if (pieces_of(group, object_).empty()) return;
    const auto is_code = [&](u32 atom) { return object_.atoms[atom].has(link::trait::code); };
    Definition& definition = definitions_.emplace_back(Definition{.name = group.signature,
                                                                  .global = graph_.find(group.signature),
                                                                  .yields = true,
                                                                  .is_code = std::ranges::any_of(group.atoms, is_code),
                                                                  .is_symbol = false});
    join(group, definition);
    count(group, definition);
  }

  void join(const link::Comdat& group, Definition& definition) const {
    definition.rule = group.is_linkonce ? Rule::linkonce : Rule::group;
    definition.is_in_dropped_group =
        file_.is_loaded() && graph_.atoms[file_.first_atom + group.atoms[0]].has(link::trait::duplicate);
  }

  void count(const link::Comdat& group, Definition& definition) const {
    definition.group = &group;
    definition.size = 0;
    for (const Piece& piece : pieces_of(group, object_)) definition.size += piece.size;
    if (definition.is_in_dropped_group) definition.removable = definition.size;
  }

  /// A losing Mach-O definition takes its bytes with it, unless it is a second name for an earlier one's.
  void count_weak_atoms() {
    std::vector<Definition*> by_place;
    by_place.reserve(definitions_.size());
    for (Definition& definition : definitions_) by_place.push_back(&definition);
    std::ranges::stable_sort(
        by_place, {}, [](const Definition* found) { return std::pair(found->extent.section, found->extent.offset); });
    Piece previous;
    for (Definition* definition : by_place) {
      const Piece& own = definition->extent;
      const bool is_alias = own.section == previous.section && own.offset - previous.offset < previous.size;
      if (definition->rule == Rule::weak && !is_alias) definition->removable = own.size;
      previous = own;
    }
  }

  /// A losing COFF COMDAT takes its associated sections with it, such as its unwind tables.
  void count_comdat_sections() {
    // Compilers chain associations two deep at most. The limit is what ends a cycle.
    constexpr int longest_chain = 8;
    std::vector<u32> parents(object_.atoms.size(), none);
    for (const link::Edge& edge : object_.read_edges()) {
      if (edge.kind == link::EdgeKind::link_order) parents[edge.to.index] = edge.from.index;
    }
    std::vector<u64> sizes(object_.atoms.size());
    for (u32 atom = 0; atom < object_.atoms.size(); ++atom) {
      u32 leader = atom;
      for (int step = 0; step < longest_chain && parents[leader] != none; ++step) leader = parents[leader];
      if (!is_debug_section(object_.atoms[atom])) sizes[leader] += object_.atoms[atom].size;
    }
    for (size_t index = 0; index < atoms_.size(); ++index) {
      const bool is_comdat = definitions_[index].rule >= Rule::no_duplicates && atoms_[index] != none;
      if (is_comdat) definitions_[index].removable = sizes[atoms_[index]];
    }
  }

  const link::Graph& graph_;
  const link::LinkedFile& file_;
  const link::ObjectFile& object_;
  Format format_;
  std::vector<Definition> definitions_;
  /// The atom of each symbol among `definitions_`, counted within the file.
  std::vector<u32> atoms_;
};

}  // namespace

std::string_view name_of(Rule rule) {
  constexpr std::array names{"strong",        "weak", "common",    "coalesced-section", "group",  "linkonce",
                             "no-duplicates", "any",  "same-size", "exact-match",       "largest"};
  return names[static_cast<size_t>(rule)];
}

std::vector<Definition> read_definitions(const link::Graph& graph, const link::LinkedFile& file, Format format) {
  return DefinitionReader(graph, file, format).read();
}

std::vector<Piece> pieces_of(const link::Comdat& group, const link::ObjectFile& object) {
  std::vector<Piece> pieces;
  for (const u32 atom : group.atoms) {
    if (!is_debug_section(object.atoms[atom])) pieces.push_back({object.section_of(atom), 0, object.atoms[atom].size});
  }
  return pieces;
}

}  // namespace inspect::coalescing
