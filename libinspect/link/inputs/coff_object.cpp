#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "formats/coff/directories.h"
#include "formats/coff/relocations.h"
#include "formats/coff/symbols.h"
#include "link/command/options.h"
#include "link/inputs/bitcode.h"
#include "link/inputs/object_file.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

u32 traits_of(const coff::Section& section) {
  const bool is_for_linker = (section.flags & (coff::scn::link_info | coff::scn::link_remove)) != 0;
  if (is_for_linker || is_among(section.name, {starting(".debug"), starting(".zdebug"), starting(".stab"), ".drectve"}))
    return trait::bookkeeping;
  constexpr u32 uninitialized = 0x80;
  const auto when = [](bool condition, u32 trait) { return condition ? trait : 0; };
  return trait::allocated | when(section.is_code(), trait::code) |
         when((section.flags & coff::scn::write) != 0, trait::writable) |
         when((section.flags & uninitialized) != 0, trait::zero_filled) |
         when((section.flags & coff::scn::link_comdat) != 0, trait::grouped) |
         when(is_ordinary_section(section.name), trait::ordinary) |
         when(is_among(section.name,
                       {starting(".CRT$XC"), starting(".CRT$XI"), starting(".CRT$XL"), ".ctors", starting(".ctors.")}),
              trait::constructors);
}

/// Four bits of the flags hold its logarithm plus one, or 0 for the default.
u64 alignment_of(const coff::Section& section) {
  const u32 field = section.flags >> 20 & 0xf;
  return field == 0 ? 16 : u64{1} << (field - 1);
}

/// An atom's index is its section number less one, and common symbols follow. COMDAT sections count as grouped.
class CoffObject : public ObjectFile {
 public:
  explicit CoffObject(coff::File file) : file_(std::move(file)), table_(file_) {
    target = file_.header().machine;
    for (const coff::Section& section : file_.sections()) {
      atoms.push_back({.section = section.name,
                       .size = section.size,
                       .alignment = alignment_of(section),
                       .traits = traits_of(section)});
      if (section.name == ".drectve") directives = without_bom(until_nul(as_text(file_.contents(section))));
    }
    nodes_.resize(table_.size());
    selections_.resize(atoms.size());
    for (u64 index = 0; index < table_.size(); index += 1 + table_[index].auxiliary_count) add_symbol(index);
    add_unnamed_comdats();
    retain_included();
  }

  std::vector<Edge> read_edges() const override {
    std::vector<Edge> edges = associations_;
    for (u32 index = 0; index < file_.sections().size(); ++index) {
      if (!atoms[index].has(trait::allocated)) continue;
      const bool is_frames = atoms[index].section == ".eh_frame";
      for (const coff::Relocation& relocation : coff::read_relocations(file_, file_.sections()[index])) {
        if (relocation.symbol >= nodes_.size()) table_[relocation.symbol];  // throws
        edges.push_back(
            {{index}, nodes_[relocation.symbol], is_frames ? EdgeKind::any_exception_table : EdgeKind::relocation});
      }
    }
    return edges;
  }

  std::vector<std::string_view> read_strings_used_by(u32 atom) const override {
    std::vector<std::string_view> strings;
    if (atom >= file_.sections().size()) return strings;
    const coff::Section& section = file_.sections()[atom];
    const Reader code(file_.contents(section), ByteOrder::little, "a relocated field");
    for (const coff::Relocation& relocation : coff::read_relocations(file_, section)) {
      const coff::Symbol symbol = table_[relocation.symbol];
      const u32 holder = atom_of(symbol.section);
      if (holder == none || !atoms[holder].section.starts_with(".rdata")) continue;
      // GCC refers to the section, with the offset in the field. Other compilers give each string a symbol.
      const bool has_offset = symbol.auxiliary_count > 0 && u64{relocation.offset} + 4 <= code.remaining();
      const u64 offset = u64{symbol.value} + (has_offset ? code.at(relocation.offset).read_u32() : 0);
      const Bytes data = file_.contents(file_.sections()[holder]);
      if (offset < data.size()) strings.push_back(until_nul(table_tail(data, offset)));
    }
    return strings;
  }

  std::vector<Label> read_labels() const override { return labels_; }

  std::vector<Extent> read_extents() const override {
    std::vector<Extent> extents(symbols.size());
    for (size_t index = 0; index < symbols.size(); ++index) {
      const u32 atom = symbols[index].atom;
      if (atom >= file_.sections().size() || !atoms[atom].has(trait::grouped)) continue;
      extents[index].selection = Selection::associative;
    }
    // COFF records no sizes, so only a symbol that names a whole section has a known extent.
    for (const auto& [index, selection] : comdat_symbols_) {
      const u32 atom = symbols[index].atom;
      extents[index] = {.section = atom, .size = atoms[atom].size, .selection = selection};
    }
    return extents;
  }

 private:
  u32 atom_of(i64 section_number) const {
    return section_number > 0 && section_number <= std::ssize(file_.sections()) ? u32(section_number - 1) : none;
  }

  void add_symbol(u64 index) {
    const coff::Symbol symbol = table_[index];
    const u32 atom = atom_of(symbol.section);
    nodes_[index] = {atom};
    const bool is_external = symbol.storage_class == coff::storage::external;
    if (is_external || symbol.storage_class == coff::storage::weak_external) {
      nodes_[index] = {static_cast<u32>(symbols.size()), true};
      symbols.push_back(is_external ? external_symbol(symbol) : weak_external(symbol));
      if (symbols.back().atom != none && atom == none) labels_.push_back({symbols.back().atom, symbol.name()});
    }
    if (atom == none) return;
    if (symbol.storage_class == coff::storage::local && symbol.auxiliary_count > 0 && !symbol.is_function()) {
      return read_section_definition(atom, symbol);
    }
    if (!symbol.name().starts_with(".weak.")) labels_.push_back({atom, symbol.name()});
    // The first symbol after a COMDAT section's own names it. If that one is static, no other file has a copy.
    const Selection selection = std::exchange(selections_[atom], Selection::not_comdat);
    if (!is_external || selection == Selection::not_comdat) return;
    comdat_symbols_.emplace_back(nodes_[index].index, selection);
    // The other rules, when they do not end the link, keep the first copy.
    if (selection != Selection::no_duplicates)
      comdats.push_back({symbol.name(), {atom}, selection == Selection::largest});
  }

  FileSymbol external_symbol(const coff::Symbol& symbol) {
    FileSymbol result{.name = symbol.name(), .atom = atom_of(symbol.section), .is_function = symbol.is_function()};
    if (symbol.section != 0) {
      // Compilers invent these names for the bodies of weak definitions, and two files may come to the same one.
      result.definition = result.name.starts_with(".weak.") ? Definition::weak : Definition::strong;
    } else if (symbol.value != 0) {
      result.definition = Definition::common;
      result.atom = static_cast<u32>(atoms.size());
      atoms.push_back({.section = "COMMON", .size = symbol.value, .traits = trait::allocated | trait::writable});
    }
    return result;
  }

  /// A weak external names the symbol to use if nothing defines its own. MinGW's weak definitions name their body,
  /// and its weak references name an absolute zero.
  FileSymbol weak_external(const coff::Symbol& symbol) {
    const coff::Symbol fallback = table_[Reader(symbol.auxiliary, ByteOrder::little, "a weak external").read_u32()];
    FileSymbol result{.name = symbol.name(), .atom = atom_of(fallback.section), .is_weak_reference = true};
    if (result.atom != none) {
      result.definition = Definition::weak;
      result.is_function = atoms[result.atom].has(trait::code);
    } else if (fallback.section == 0) {
      aliases.push_back({result.name, fallback.name()});
    }
    return result;
  }

  void read_section_definition(u32 atom, const coff::Symbol& symbol) {
    if (!atoms[atom].has(trait::grouped)) return;
    Reader definition = Reader(symbol.auxiliary, ByteOrder::little, "a section's definition").at(12);
    u32 parent = definition.read_u16();
    const auto selection = static_cast<Selection>(definition.read_u8());
    if (selection != Selection::associative) {
      selections_[atom] = selection;
      return;
    }
    if (file_.header().layout == coff::Layout::big_object) parent |= u32{definition.at(16).read_u16()} << 16;
    associate(atom, atom_of(parent));
  }

  void associate(u32 atom, u32 parent) {
    atoms[atom].traits |= trait::link_order;
    associations_.push_back({{parent}, {atom}, EdgeKind::link_order});
  }

  /// GNU as writes no associations. It gives the unwind tables of `.text$name` COMDAT sections with no symbol, such
  /// as `.pdata$name`, which lld ties to the function by name.
  void add_unnamed_comdats() {
    const auto suffix_of = [](const Atom& atom) { return atom.section.substr(atom.section.find('$') + 1); };
    std::unordered_map<std::string_view, u32> functions;
    for (u32 atom = 0; atom < selections_.size(); ++atom) {
      if (atoms[atom].has(trait::code) && atoms[atom].has(trait::grouped)) functions[suffix_of(atoms[atom])] = atom;
    }
    for (u32 atom = 0; atom < selections_.size(); ++atom) {
      if (selections_[atom] == Selection::not_comdat ||
          !is_among(atoms[atom].section, {starting(".pdata$"), starting(".xdata$"), starting(".eh_frame$")}))
        continue;
      if (const auto function = functions.find(suffix_of(atoms[atom])); function != functions.end()) {
        associate(atom, function->second);
      }
    }
  }

  /// Clang's `used`, and MSVC's `#pragma comment(linker)`, leave `/INCLUDE:name` for the linker.
  void retain_included() {
    const SymbolNames names = parse_microsoft_options(split_windows_words(directives)).undefined;
    const std::unordered_set<std::string_view> included(names.begin(), names.end());
    for (const FileSymbol& symbol : symbols) {
      if (symbol.atom != none && included.contains(symbol.name)) atoms[symbol.atom].traits |= trait::retain;
    }
  }

  coff::File file_;
  coff::SymbolTable table_;
  /// By symbol number.
  std::vector<Node> nodes_;
  /// By section: the selection rule of a COMDAT whose naming symbol is still to come.
  std::vector<Selection> selections_;
  /// Those of `symbols` that name a COMDAT.
  std::vector<std::pair<u32, Selection>> comdat_symbols_;
  std::vector<Label> labels_;
  std::vector<Edge> associations_;
};

/// It defines `__imp_name` for the import's address and, unless that is data, `name` too.
class ImportStub : public ObjectFile {
 public:
  explicit ImportStub(Bytes bytes) {
    constexpr u16 type_mask = 3, type_data = 1;
    Reader in = Reader(bytes, ByteOrder::little, "an import library's member").at(18);
    const bool is_data = (in.read_u16() & type_mask) == type_data;
    const std::string_view name = in.read_string();
    soname = in.read_string();
    symbols.push_back({.name = keep("__imp_" + std::string(name)), .definition = Definition::library});
    if (!is_data) symbols.push_back({.name = name, .definition = Definition::library, .is_function = true});
  }
};

/// MinGW's linkers make the import library that they need from a DLL's exports.
class DllImports : public ObjectFile {
 public:
  explicit DllImports(const coff::File& file) {
    kind = ObjectKind::library;
    target = file.header().machine;
    const std::string underscore = target == coff::machine::x86 ? "_" : "";
    for (const coff::Export& entry : coff::read_exports(file)) {
      const std::string_view pointer = keep("__imp_" + underscore + std::string(entry.name));
      symbols.push_back({.name = pointer, .definition = Definition::library});
      symbols.push_back({.name = pointer.substr(import_prefix.size()), .definition = Definition::library});
    }
  }
};

}  // namespace

ObjectPtr read_coff_object(Bytes bytes, bool prefers_bitcode) {
  coff::File file(bytes);
  if (!file.problems().empty()) fail("{}", file.problems()[0]);
  if (file.header().layout == coff::Layout::import_stub) return std::make_shared<ImportStub>(bytes);
  if (file.is_image()) return std::make_shared<DllImports>(file);
  if (ObjectPtr bitcode = read_gcc_bitcode(file, prefers_bitcode)) return bitcode;
  return std::make_shared<CoffObject>(std::move(file));
}

}  // namespace inspect::link
