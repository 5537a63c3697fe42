// The definitions of one input, as the link model has read them, with what a report on their copies needs to know.
#pragma once

#include "inspect/types.h"
#include "link/inputs/graph.h"

namespace inspect::coalescing {

/// How a definition fares against others of its name.
enum class Rule : u8 {
  /// An ordinary definition.
  strong,
  weak,
  /// A tentative definition, of which the largest is kept.
  common,
  /// Not weak, though in an S_COALESCED section, which no longer permits duplicates by itself.
  coalesced_section,
  /// In an ELF COMDAT group or `.gnu.linkonce` section, of which one is kept.
  group,
  linkonce,
  // COFF's selection rules.
  no_duplicates,
  any,
  same_size,
  exact_match,
  largest,
};

/// As JSON spells it: "weak", "exact-match".
std::string_view name_of(Rule rule);

/// Some bytes of a section.
struct Piece {
  u32 section = link::none;
  u64 offset = 0;
  u64 size = 0;
};

struct Definition {
  std::string_view name;
  /// An index in Graph::globals. `none` if the link never met the name.
  u32 global = link::none;
  Rule rule = Rule::strong;
  /// It gives way to a definition that does not.
  bool yields = false;
  bool is_code = false;
  /// False for an ELF group that is named after none of its symbols, as GCC's constructors' groups are.
  bool is_symbol = true;
  /// The link took another file's copy of its ELF group.
  bool is_in_dropped_group = false;
  /// The symbol's own bytes. They have no section in a linked image, or if the file does not say where they end.
  Piece extent;
  /// The ELF group whose bytes are counted under this definition. Null for the group's other symbols.
  const link::Comdat* group = nullptr;
  u64 size = 0;
  /// The bytes that leave the link if it loses. A weak ELF symbol's stay, and of several aliases one has them.
  u64 removable = 0;
  /// Its Mach-O object lacks `.subsections_via_symbols`. ld64 still removes its bytes, and lld does not.
  bool is_in_unsplit_section = false;
};

/// An object's external definitions, or those that a shared library exports. Throws on damage.
std::vector<Definition> read_definitions(const link::Graph& graph, const link::LinkedFile& file, Format format);

/// The sections of an ELF group, without its debug info, which differs between equal functions.
std::vector<Piece> pieces_of(const link::Comdat& group, const link::ObjectFile& object);

}  // namespace inspect::coalescing
