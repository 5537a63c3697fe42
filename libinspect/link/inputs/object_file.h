// An input as a linker sees it, whatever its format: atoms, the global symbols in them, and edges between them.
#pragma once

#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/arch.h"
#include "formats/elf/file.h"
#include "support/bytes.h"

namespace inspect::link {

/// In place of any index.
inline constexpr u32 none = ~0U;

namespace trait {
inline constexpr u32 allocated = 1 << 0, writable = 1 << 1, note = 1 << 2, initializer = 1 << 3;
/// SHF_GNU_RETAIN or `no_dead_strip`.
inline constexpr u32 retain = 1 << 4;
/// Its file's OS/ABI byte gives SHF_GNU_RETAIN no meaning.
inline constexpr u32 foreign_abi = 1 << 5;
inline constexpr u32 link_order = 1 << 6, live_support = 1 << 7, grouped = 1 << 8;
/// Its group holds a loaded section of another name, which it describes.
inline constexpr u32 accompanies = 1 << 9;
/// A whole Mach-O section, from an object without `.subsections_via_symbols`.
inline constexpr u32 unsplit = 1 << 10;
/// Linkers take these apart, and never collect them whole.
inline constexpr u32 unwind_table = 1 << 11;
/// A symbol table, a table of relocations or a mark for the linker: it is never an input section.
inline constexpr u32 bookkeeping = 1 << 12;
/// It stands for a variable that link-time optimisation has yet to compile.
inline constexpr u32 uncompiled = 1 << 13;
inline constexpr u32 code = 1 << 18, zero_filled = 1 << 19;
/// Its section has a name that compilers give to plain code, data or debug info, such as `.text.main` or `.bss`.
inline constexpr u32 ordinary = 1 << 20;
/// It holds pointers to functions that run before `main`, as `.init_array` and `.CRT$XCU` do.
inline constexpr u32 constructors = 1 << 21;

// The link adds these.
inline constexpr u32 duplicate = 1 << 14, script_keep = 1 << 15;
/// It stands for an assignment in a script, so that the symbols which that reads can be edges.
inline constexpr u32 assignment = 1 << 16;
/// The trial of a fix supposes that a root has a relocation to it.
inline constexpr u32 pinned = 1 << 17;
}  // namespace trait

/// What a linker keeps or drops whole: an ELF or COFF section, or the bytes of one Mach-O symbol.
struct Atom {
  /// `SEGMENT,section` in Mach-O.
  std::string_view section;
  u64 size = 0;
  /// From the start of its section.
  u64 offset = 0;
  u64 alignment = 1;
  u32 traits = 0;
  /// These two are set by the link.
  u32 file = none;
  u32 placement = none;
  /// Of the copies of a weak definition, ld64 keeps the first that has the highest rank.
  u8 weak_rank = 0;

  bool has(u32 any_of) const { return (traits & any_of) != 0; }
};

enum class EdgeKind : u8 {
  relocation,
  /// `R_*_NONE`, which patches nothing.
  no_op,
  group,
  /// To a section that is tied to this one by SHF_LINK_ORDER, or by a COFF association.
  link_order,
  live_support,
  /// From a function.
  exception_table,
  personality,
  /// From `.eh_frame`, for linkers that keep these whether or not the function stays.
  any_exception_table,
  any_personality,
  /// To the next Mach-O atom, into which this one's code runs on. No linker follows it.
  fall_through,
  /// The same from code that ends with a call, which may never return, or from what may be a padded table.
  may_fall_through,
};

/// One end of an edge.
struct Node {
  u32 index = none;
  bool is_symbol = false;

  bool operator==(const Node&) const = default;
};

struct Edge {
  Node from;
  Node to;
  EdgeKind kind = EdgeKind::relocation;

  bool operator==(const Edge&) const = default;
};

/// From the weakest to the strongest.
enum class Definition : u8 { undefined, library, weak, common, strong, script };

struct FileSymbol {
  std::string_view name;
  u32 atom = none;
  Definition definition = Definition::undefined;
  bool is_weak_reference = false;
  bool is_hidden = false;
  bool is_function = false;
};

/// Of the groups that share a signature, a linker takes one. In COFF a group is one section, named by its symbol.
struct Comdat {
  std::string_view signature;
  std::vector<u32> atoms;
  /// COFF's IMAGE_COMDAT_SELECT_LARGEST. Otherwise the first copy wins.
  bool prefers_largest = false;
  /// A `.gnu.linkonce` section, which is a group of one whose signature is the section's name.
  bool is_linkonce = false;
};

/// COFF's IMAGE_COMDAT_SELECT_*, in their order: what the linker does with another copy of a COMDAT section.
enum class Selection : u8 { not_comdat, no_duplicates, any, same_size, exact_match, associative, largest };

/// Where the bytes of a definition are.
struct Extent {
  /// An index among the file's sections, as Binary::sections() has them. `none` if the symbol is in no section.
  u32 section = none;
  u64 offset = 0;
  /// 0 if the file does not say.
  u64 size = 0;
  /// For the symbol that names a COFF COMDAT. The section's other symbols go with it, and count as associative.
  Selection selection = Selection::not_comdat;
  /// Its Mach-O section has the type S_COALESCED.
  bool is_in_coalesced_section = false;
};

/// A name for an atom, local or global.
struct Label {
  u32 atom = none;
  std::string_view name;
};

struct Alias {
  std::string_view name;
  std::string_view target;
};

struct VersionedName {
  std::string_view name;
  /// Empty if it has none.
  std::string_view version;
};

/// Splits `name@version` or `name@@version`.
VersionedName split_version(std::string_view symbol);

struct NamedLibrary {
  std::string_view name;
  bool is_framework = false;
};

/// In COFF, `__imp_name` is the pointer through which `name` is imported.
inline constexpr std::string_view import_prefix = "__imp_";

/// What compiled an object, as far as that decides how to tell the user to change its source.
struct Producer {
  bool is_rust = false;
  /// Its `.comment`, such as "GCC: (Debian 12.2.0-14) 12.2.0". Only ELF has one.
  std::string_view comment;
  /// It was compiled for a system with no operating system.
  bool is_bare_metal = false;
};

/// The target of one relocation.
struct Reference {
  /// Empty for a place in one of the file's own sections.
  std::string_view symbol;
  u64 offset = 0;
};

enum class ObjectKind { object, library, llvm_bitcode, gcc_bitcode };

/// Indices count within the file. Most archive members are never taken, so edges and labels are read on demand.
class ObjectFile {
 public:
  virtual ~ObjectFile() = default;

  virtual std::vector<Edge> read_edges() const { return {}; }
  virtual std::vector<Label> read_labels() const { return {}; }
  /// One for each of `symbols`.
  virtual std::vector<Extent> read_extents() const { return std::vector<Extent>(symbols.size()); }
  /// For an atom of a COMDAT group: the index of its section, as in Extent.
  virtual u32 section_of(u32 atom) const { return atom; }
  virtual Producer read_producer() const;
  /// In GCC's bitcode: the section of each symbol that names one, among other strings. Nothing if they cannot be read.
  virtual std::optional<std::vector<std::string>> read_uncompiled_sections() const { return std::nullopt; }
  /// The C strings that the atom's relocations point at.
  virtual std::vector<std::string_view> read_strings_used_by(u32 /*atom*/) const { return {}; }
  /// The relocations within one function, which may share its section with others. Only ELF records its size.
  virtual std::vector<Reference> read_references_of(std::string_view /*function*/) const { return {}; }

  /// Whether an ELF library has the symbol under that version, which need not be its default one.
  virtual bool defines_version(std::string_view /*name*/, std::string_view /*version*/) const { return false; }

  bool is_bitcode() const { return kind == ObjectKind::llvm_bitcode || kind == ObjectKind::gcc_bitcode; }

  ObjectKind kind = ObjectKind::object;
  std::vector<Atom> atoms;
  std::vector<FileSymbol> symbols;
  std::vector<Comdat> comdats;
  /// What read_edges() gives, if that was read with the rest.
  std::optional<std::vector<Edge>> early_edges;
  /// A library's own name, if it has one, and those of the libraries that it needs.
  std::string_view soname;
  std::vector<std::string_view> dependencies;
  /// The processor and its word size in one number, in each format's own way. 0 if the file suits any.
  u32 target = 0;
  /// The name of the target's `R_*_NONE`, if it has one.
  std::string_view no_op_relocation;
  /// A COFF object's `.drectve`: options for the linker.
  std::string_view directives;
  /// The libraries that an object asks for, by LC_LINKER_OPTION or `.deplibs`.
  std::vector<NamedLibrary> named_libraries;
  /// The install names of the libraries whose symbols a dylib offers as its own.
  std::vector<std::string_view> reexports;
  /// An ELF object's `name@@version` definitions, which `symbols` has under their plain names.
  std::vector<VersionedName> default_versions;
  /// COFF weak externals and Mach-O's indirect symbols, which stand for another file's symbol if nothing defines them.
  std::vector<Alias> aliases;
  /// What it asks of the linker that the model does not follow.
  std::string_view gap;

 protected:
  /// Keeps a name that is in no file.
  std::string_view keep(std::string name) { return names_.emplace_front(std::move(name)); }

 private:
  std::forward_list<std::string> names_;
};

using ObjectPtr = std::shared_ptr<const ObjectFile>;

/// Whether `-ObjC` extracts the member.
bool holds_objc(const ObjectFile& object);

/// Whether the name is that of trait::ordinary in ELF or COFF.
bool is_ordinary_section(std::string_view name);

u32 elf_target(const elf::Header& header);
u32 macho_target(const Arch& arch);

// Each throws an Error that names no file. The bytes must outlive the result.

/// With `prefers_bitcode`, an object that also holds GCC's bitcode is read as that.
/// `with_edges` is for an object that is sure to be taken, and saves decoding its section table again.
ObjectPtr read_elf_object(Bytes bytes, bool prefers_bitcode, bool with_edges = false);
ObjectPtr read_macho_object(Bytes bytes);
/// An import library's short member is an object with no atoms, whose symbols have Definition::library. A DLL, which
/// MinGW's linkers take directly, is a library.
ObjectPtr read_coff_object(Bytes bytes, bool prefers_bitcode = false);

}  // namespace inspect::link
