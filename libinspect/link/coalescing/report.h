// Which copy of each duplicated definition a linker keeps. The link model makes the choice, and this folder compares
// the copies and counts their bytes.
#pragma once

#include "debuginfo/stabs/outline.h"
#include "link/coalescing/definitions.h"
#include "link/command/invocation.h"
#include "object/binary.h"

namespace inspect::coalescing {

struct Atom {
  std::string_view name;
  u64 offset = 0;
  u64 size = 0;
  bool is_weak = false;
  /// The N_BNSYM…N_ENSYM block at its address. ld64 writes one for every function, coalesced or not.
  std::optional<stabs::Block> block;
};

/// A Mach-O section of type S_COALESCED.
struct CoalescedSection {
  const Binary* file = nullptr;
  const Section* section = nullptr;
  std::vector<Atom> atoms;

  /// The bytes before the first symbol.
  u64 unowned_size() const { return atoms.empty() ? section->size : atoms.front().offset; }
};

enum class Fate : u8 {
  kept,
  discarded,
  /// In an archive member that the link does not need.
  not_loaded,
  /// In a linked image that has bound its references to it, and so does not use the kept copy.
  unshared,
};

/// How a copy differs from the kept one, at the first place where it does.
struct Difference {
  enum class Kind : u8 { size, reference, bytes };

  Kind kind = Kind::size;
  std::string text;
};

struct Copy {
  const link::LinkedFile* file = nullptr;
  u64 size = 0;
  Rule rule = Rule::strong;
  Fate fate = Fate::discarded;
  /// From the kept copy. Nothing if they were not compared.
  std::optional<bool> differs;
  /// Null unless it differs.
  std::shared_ptr<const Difference> difference;

  bool is_in_library() const { return file->object->kind == link::ObjectKind::library; }
};

/// What a definition is, in the order of how likely it is that two different copies of it are a bug. Compiler flags
/// and inlining change a function's code, but never a vtable, and seldom a variable.
enum class Category : u8 {
  vtable,
  type_info,
  data,
  function,
  /// A weak default that a strong definition replaces, as it was meant to.
  overridden,
};

/// As JSON spells them.
std::string_view name_of(Difference::Kind kind);
std::string_view name_of(Category category);

/// All the copies of one name.
struct Resolution {
  std::string_view name;
  Category category = Category::function;
  /// The kept copy first, if there is one: a symbol can be lost with the only ELF group that has it.
  std::vector<Copy> copies;
  u64 saved = 0;
  /// Null unless no linker was named, and Apple's ld64 keeps another copy than ld64.lld does.
  const link::LinkedFile* ld64_keeps = nullptr;

  const Copy* kept() const { return copies.front().fate == Fate::kept ? &copies.front() : nullptr; }

  /// Whether a discarded copy differs; nothing if some could not be compared and none is known to.
  std::optional<bool> differs() const;
};

struct Problem {
  std::string_view kind;
  std::string file;
  std::string text;
};

/// One link, whose inputs have one format and architecture. It points into itself, so it is moved and never copied.
struct Report {
  Format format = Format::elf;
  Arch arch;
  /// Nothing if only linked images were given, so that the question is which copy the dynamic linker uses.
  std::optional<link::Linker> linker;
  std::unique_ptr<link::Graph> graph;
  /// One for each of the graph's files, and null for those that are no binary.
  std::vector<BinaryPtr> binaries;
  /// Archives were given and no object, so nothing says which members are needed.
  bool assumes_whole_archives = false;
  /// Members that GNU ld would have passed before it needed them, and that were taken as a group would take them.
  size_t late_members = 0;
  bool allows_duplicates = false;
  std::vector<CoalescedSection> sections;
  /// Those that save most first.
  std::vector<Resolution> symbols;
  std::vector<Problem> problems;
  /// Linked images with no local symbols, in which a hidden copy cannot be seen.
  std::vector<std::string> stripped;

  bool is_dynamic() const { return !linker; }
  size_t unloaded_members() const;
};

/// How files that come with no link command are taken to be linked.
struct Assumptions {
  /// By default: GNU ld for ELF and MinGW, ld64.lld for Mach-O, and lld-link for other COFF objects.
  std::optional<link::Linker> linker;
  bool whole_archives = false;
};

/// `files` holds the slices and members of each file, in link order. A damaged one is left out and added to `damage`.
std::vector<Report> coalesce(const std::vector<std::vector<BinaryPtr>>& files, const Assumptions& assumptions,
                             Problems& damage);

/// Throws if an input cannot be read. What the model cannot follow, such as bitcode, is added to `damage`.
Report coalesce(const link::Invocation& invocation, Problems& damage);

/// The definitions whose copies differ, those that are likeliest to be a bug first.
std::vector<const Resolution*> rank_differing(const Report& report);

}  // namespace inspect::coalescing
