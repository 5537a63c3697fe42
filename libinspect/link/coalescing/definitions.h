// What one input offers to the linker and asks of it, in the same terms for every format.
#pragma once

#include "object/binary.h"

namespace inspect::coalescing {

/// How a definition fares against others of its name.
enum class Rule : u8 {
  /// An ordinary definition.
  strong,
  weak,
  /// ELF's tentative definition: it beats a weak one, and the largest is kept.
  common,
  /// Not weak, though in an S_COALESCED section, which no longer permits duplicates by itself.
  coalesced_section,
  /// In an ELF COMDAT group or `.gnu.linkonce` section, of which the first is kept.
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
  u32 section = 0;
  u64 offset = 0;
  u64 size = 0;
};

struct Definition {
  std::string_view name;
  Rule rule = Rule::strong;
  /// It gives way to a definition that does not.
  bool yields = false;
  /// Among weak copies ld64 keeps the first with the highest rank.
  u8 ld64_rank = 0;
  /// The name under which its ELF group competes, or empty.
  std::string_view group;
  /// A run of Definitions::pieces. None in a linked image.
  u32 first_piece = 0;
  u32 piece_count = 0;
  u64 size = 0;
  /// The bytes that leave the link if it loses. A weak ELF symbol's stay, and of several aliases one has them.
  u64 removable = 0;
};

struct Definitions {
  std::vector<Definition> defined;
  std::vector<Piece> pieces;
  /// The undefined names for which the linker searches archives.
  std::vector<std::string_view> needed;
  /// Names that count as defined and never compete: outside ELF, common and absolute symbols.
  std::vector<std::string_view> settled;

  /// Adds a definition that is in one piece.
  Definition& add(std::string_view name, Piece piece) {
    pieces.push_back(piece);
    return defined.emplace_back(Definition{
        .name = name, .first_piece = static_cast<u32>(pieces.size() - 1), .piece_count = 1, .size = piece.size});
  }
};

/// An object's external symbols, or those that a shared library or Mach-O executable exports. Throws on damage.
Definitions read_definitions(const Binary& binary);

// One for each format.
Definitions read_macho_definitions(const macho::File& file);
Definitions read_elf_definitions(const elf::File& file);
Definitions read_coff_definitions(const coff::File& file);

}  // namespace inspect::coalescing
