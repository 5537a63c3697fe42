#include <algorithm>

#include "formats/elf/dynamic.h"
#include "formats/elf/groups.h"
#include "formats/elf/relocations.h"
#include "link/inputs/bitcode.h"
#include "link/inputs/elf_edges.h"
#include "link/inputs/object_file.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

constexpr u32 sht_llvm_dependent_libraries = 0x6fff4c04, sht_gnu_verdef = 0x6ffffffd, sht_gnu_versym = 0x6fffffff;
constexpr u16 version_is_hidden = 0x8000;
constexpr u8 abi_gnu = 3, abi_freebsd = 9;

std::string_view no_op_relocation_of(u16 machine) {
  switch (machine) {
    case elf::em::x86: return "R_386_NONE";
    case elf::em::x86_64: return "R_X86_64_NONE";
    case elf::em::arm: return "R_ARM_NONE";
    case elf::em::aarch64: return "R_AARCH64_NONE";
    case elf::em::riscv: return "R_RISCV_NONE";
    case elf::em::ppc: return "R_PPC_NONE";
    case elf::em::ppc64: return "R_PPC64_NONE";
    case elf::em::mips: return "R_MIPS_NONE";
    case elf::em::s390: return "R_390_NONE";
    case elf::em::sparc:
    case elf::em::sparcv9: return "R_SPARC_NONE";
    case elf::em::loongarch: return "R_LARCH_NONE";
    default: return "BFD_RELOC_NONE";
  }
}

/// These describe the other sections, and get no atom.
bool is_table(const elf::Section& section) {
  return elf::holds_relocations(section) || section.type == elf::sht::null || section.type == elf::sht::symtab ||
         section.type == elf::sht::strtab || section.type == elf::sht::group || section.type == elf::sht::symtab_shndx;
}

bool is_mark_for_linker(std::string_view name) {
  return name == ".note.GNU-stack" || name == ".note.gnu.property" || name.ends_with("-split-stack");
}

u32 traits_of(const elf::Section& section) {
  const auto when = [](bool condition, u32 trait) { return condition ? trait : 0; };
  const u32 by_header =
      when((section.flags & elf::shf::alloc) != 0, trait::allocated) |
      when((section.flags & elf::shf::execinstr) != 0, trait::code) |
      when((section.flags & elf::shf::write) != 0, trait::writable) |
      when((section.flags & elf::shf::gnu_retain) != 0, trait::retain) |
      when((section.flags & elf::shf::link_order) != 0, trait::link_order) |
      when((section.flags & elf::shf::exclude) != 0, trait::bookkeeping) |
      when(section.type == elf::sht::note, trait::note) | when(section.type == elf::sht::nobits, trait::zero_filled) |
      when(section.type >= elf::sht::init_array && section.type <= elf::sht::preinit_array, trait::initializer);
  if (is_ordinary_section(section.name)) return by_header | trait::ordinary;
  return by_header | when(section.name == ".eh_frame", trait::unwind_table) |
         when(is_mark_for_linker(section.name), trait::bookkeeping) |
         when(is_among(section.name,
                       {starting(".init_array"), starting(".preinit_array"), ".ctors", starting(".ctors.")}),
              trait::constructors);
}

/// The number by which a library's symbols name a version that it defines, or `none`.
u32 version_number(const elf::File& file, std::string_view version) {
  const elf::Section* definitions = file.find_section_of_type(sht_gnu_verdef);
  if (definitions == nullptr) return none;
  const Reader table = file.reader(file.contents(*definitions), ".gnu.version_d");
  const Bytes names = file.contents(file.section(definitions->link));
  for (u64 offset = 0;;) {
    const u16 number = table.at(offset + 4).read_u16();
    Reader links = table.at(offset + 12);
    const u32 name = table.at(offset + links.read_u32()).read_u32();
    if (until_nul(table_tail(names, name)) == version) return number;
    const u32 next = links.read_u32();
    if (next == 0) return none;
    offset += next;
  }
}

Definition definition_of(const elf::Symbol& symbol) {
  if (symbol.section == elf::shn::undef) return Definition::undefined;
  if (symbol.section == elf::shn::common) return Definition::common;
  return symbol.binding == elf::stb::global ? Definition::strong : Definition::weak;
}

/// Atoms follow the order of the sections, and common symbols come last. The decoded section table would take more
/// memory than all the rest, so it is not kept, and is read again when it is needed.
class ElfObject : public ObjectFile {
 public:
  ElfObject(const elf::File& file, bool with_edges) : bytes_(file.bytes()), machine_(file.header().machine) {
    const elf::Header& header = file.header();
    if (header.type != elf::et::rel && header.type != elf::et::dyn) fail("is neither an object nor a shared library");
    kind = header.type == elf::et::rel ? ObjectKind::object : ObjectKind::library;
    target = elf_target(header);
    no_op_relocation = no_op_relocation_of(header.machine);
    table_ = kind == ObjectKind::object ? elf::SymbolTable::full(file) : elf::SymbolTable::dynamic(file);
    read_sections(file);
    read_symbols(file);
    read_groups(file);
    if (kind == ObjectKind::library) read_dependencies(file);
    if (kind == ObjectKind::object && with_edges) early_edges = edges_in(file);
  }

  std::vector<Edge> read_edges() const override {
    if (early_edges) return *early_edges;
    return kind == ObjectKind::library ? std::vector<Edge>() : edges_in(elf::File(bytes_));
  }

  bool defines_version(std::string_view name, std::string_view version) const override {
    const elf::File file(bytes_);
    const elf::Section* versions = file.find_section_of_type(sht_gnu_versym);
    const u32 wanted = versions != nullptr ? version_number(file, version) : none;
    for (u64 index = 1; wanted != none && index < table_.size(); ++index) {
      const u16 number = file.reader(file.contents(*versions), ".gnu.version").at(index * 2).read_u16();
      if ((number & (version_is_hidden - 1U)) == wanted && table_[index].name() == name) return true;
    }
    return false;
  }

  u32 section_of(u32 atom) const override { return section_by_atom_[atom]; }

  Producer read_producer() const override {
    const elf::File file(bytes_);
    Producer producer = ObjectFile::read_producer();
    if (const elf::Section* comment = file.find_section(".comment")) {
      const std::string_view text = as_text(file.contents(*comment));
      producer.comment = until_nul(text.substr(text.starts_with('\0') ? 1 : 0));
    }
    producer.is_rust |= producer.comment.starts_with("rustc ");
    // A compiler marks the stack as not executable for each operating system that could map it so.
    producer.is_bare_metal = file.find_section(".note.GNU-stack") == nullptr;
    return producer;
  }

  std::vector<Reference> read_references_of(std::string_view function) const override {
    u64 index = 1;
    while (index < table_.size() && table_[index].name() != function) ++index;
    if (index >= table_.size()) return {};
    const elf::Symbol holder = table_[index];
    const elf::File file(bytes_);
    std::vector<Reference> references;
    for (const elf::Section& section : file.sections()) {
      if (!elf::holds_relocations(section) || section.info != holder.section) continue;
      for (const elf::Relocation& relocation : elf::read_relocations(file, section)) {
        if (relocation.offset - offset_of(holder) >= holder.size || numbering_.target_of(relocation).index == none)
          continue;
        const elf::Symbol symbol = table_[relocation.symbol];
        references.push_back({symbol.binding == elf::stb::local ? "" : symbol.name(),
                              symbol.value + static_cast<u64>(relocation.addend)});
      }
    }
    return references;
  }

  std::vector<std::string_view> read_strings_used_by(u32 atom) const override {
    std::vector<std::string_view> strings;
    if (atom >= section_by_atom_.size()) return strings;
    const elf::File file(bytes_);
    for (const elf::Section& section : file.sections()) {
      if (!elf::holds_relocations(section) || section.info != section_by_atom_[atom]) continue;
      for (const elf::Relocation& relocation : elf::read_relocations(file, section)) {
        const elf::Symbol symbol = table_[relocation.symbol];
        if (!symbol.is_in_section() || !file.section(symbol.section).name.starts_with(".rodata")) continue;
        const Bytes data = file.contents(file.section(symbol.section));
        const u64 offset =
            symbol.type == elf::stt::section ? offset_in_section(file, section, relocation) : symbol.value;
        if (offset < data.size()) strings.push_back(until_nul(table_tail(data, offset)));
      }
    }
    return strings;
  }

  [[gnu::flatten]] std::vector<Label> read_labels() const override {
    std::vector<Label> labels;
    for (u64 index = 1; index < table_.size(); ++index) {
      const elf::Symbol symbol = table_[index];
      if (!symbol.is_in_section() || symbol.type == elf::stt::section || kind != ObjectKind::object) continue;
      const std::string_view name = symbol.name();
      const bool is_assemblers = name.empty() || name.starts_with('$') || name.starts_with(".L");
      if (!is_assemblers && atom_of(symbol.section) != none) labels.push_back({atom_of(symbol.section), name});
    }
    for (const FileSymbol& symbol : symbols) {
      if (symbol.definition == Definition::common) labels.push_back({symbol.atom, symbol.name});
    }
    return labels;
  }

  std::vector<Extent> read_extents() const override {
    std::vector<Extent> extents(symbols.size());
    for (u64 index = 1; index < table_.size(); ++index) {
      if (!numbering_.node_by_symbol[index].is_symbol) continue;
      const elf::Symbol symbol = table_[index];
      extents[numbering_.node_by_symbol[index].index] = {
          .section = symbol.is_in_section() ? symbol.section : none, .offset = offset_of(symbol), .size = symbol.size};
    }
    return extents;
  }

 private:
  u32 atom_of(u32 section) const { return numbering_.atom_of(section); }

  std::vector<Edge> edges_in(const elf::File& file) const {
    return read_elf_edges(file, *this, numbering_, group_edges_);
  }

  /// Where a relocation against a section's own symbol points.
  u64 offset_in_section(const elf::File& file, const elf::Section& table, const elf::Relocation& relocation) const {
    if (!relocation.has_addend) {
      const Reader field = file.reader(file.contents(file.section(table.info)), "a relocated field");
      return relocation.offset + 4 <= field.remaining() ? field.at(relocation.offset).read_u32() : ~u64{0};
    }
    // x86-64 counts from the end of the field.
    constexpr u32 r_x86_64_pc32 = 2;
    const bool is_from_end = machine_ == elf::em::x86_64 && relocation.type == r_x86_64_pc32;
    return static_cast<u64>(relocation.addend) + (is_from_end ? 4 : 0);
  }

  /// Bit 0 of an Arm function's value marks Thumb code, and is no part of its offset.
  u64 offset_of(const elf::Symbol& symbol) const {
    return machine_ == elf::em::arm && symbol.type == elf::stt::func ? symbol.value & ~u64{1} : symbol.value;
  }

  [[gnu::flatten]] void read_sections(const elf::File& file) {
    const u8 abi = file.header().os_abi;
    const u32 common_traits = abi == abi_gnu || abi == abi_freebsd ? 0 : trait::foreign_abi;
    atoms.reserve(file.sections().size() - static_cast<size_t>(std::ranges::count_if(file.sections(), is_table)));
    section_by_atom_.reserve(atoms.capacity());
    numbering_.atom_by_section.reserve(file.sections().size());
    for (const elf::Section& section : file.sections()) {
      const u32 atom =
          numbering_.atom_by_section.emplace_back(is_table(section) ? none : static_cast<u32>(atoms.size()));
      if (atom == none) continue;
      section_by_atom_.push_back(static_cast<u32>(numbering_.atom_by_section.size() - 1));
      if (section.name.starts_with(".gnu.linkonce.") && (section.flags & elf::shf::group) == 0) {
        comdats.push_back({.signature = section.name, .atoms = {atom}, .is_linkonce = true});
      }
      atoms.push_back({.section = section.name,
                       .size = section.size,
                       .alignment = std::bit_floor(section.alignment | 1),
                       .traits = traits_of(section) | common_traits});
      if (section.type == sht_llvm_dependent_libraries) {
        for (Reader in = file.reader(file.contents(section), ".deplibs"); !in.at_end();)
          named_libraries.push_back({in.read_string()});
      }
    }
  }

  /// A library keeps old versions of a symbol for old programs. No new link binds to them.
  static bool is_old_version(const elf::File& file, const elf::Section* versions, u64 index) {
    if (versions == nullptr) return false;
    return (file.reader(file.contents(*versions), ".gnu.version").at(index * 2).read_u16() & version_is_hidden) != 0;
  }

  [[gnu::flatten]] void read_symbols(const elf::File& file) {
    const elf::Section* versions = kind == ObjectKind::library ? file.find_section_of_type(sht_gnu_versym) : nullptr;
    numbering_.node_by_symbol.resize(table_.size());
    for (u64 index = 1; index < table_.size(); ++index) {
      const elf::Symbol symbol = table_[index];
      u32 atom = symbol.is_in_section() && kind == ObjectKind::object ? atom_of(symbol.section) : none;
      numbering_.node_by_symbol[index] = {atom};
      if (symbol.binding == elf::stb::local || is_old_version(file, versions, index)) continue;
      // The local symbols come first, so nearly all that are left will be added.
      if (symbols.empty()) symbols.reserve(table_.size() - index);
      if (symbol.section == elf::shn::common) {
        atom = static_cast<u32>(atoms.size());
        atoms.push_back({.section = "COMMON", .size = symbol.size, .traits = trait::allocated | trait::writable});
      }
      numbering_.node_by_symbol[index] = {static_cast<u32>(symbols.size()), true};
      const std::string_view name = symbol.name();
      const size_t default_mark = name.find("@@");
      if (default_mark != name.npos) default_versions.push_back(split_version(name));
      symbols.push_back({.name = name.substr(0, default_mark),  // the default version answers to the plain name
                         .atom = atom,
                         .definition = definition_of(symbol),
                         .is_weak_reference = symbol.binding == elf::stb::weak,
                         .is_hidden = symbol.visibility == elf::stv::hidden || symbol.visibility == elf::stv::internal,
                         .is_function = symbol.type == elf::stt::func});
    }
  }

  void read_dependencies(const elf::File& file) {
    const elf::DynamicTable dynamic(file);
    for (const auto& [tag, value] : dynamic.entries()) {
      if (tag == elf::dt::soname) soname = until_nul(table_tail(dynamic.strings(), value));
      if (tag == elf::dt::needed) dependencies.push_back(until_nul(table_tail(dynamic.strings(), value)));
    }
  }

  [[gnu::flatten]] void read_groups(const elf::File& file) {
    std::vector<elf::Group> groups = elf::read_groups(file, table_);
    comdats.reserve(comdats.size() + groups.size());
    for (elf::Group& group : groups) {
      for (u32& member : group.members) member = atom_of(member);
      std::erase_if(group.members, [&](u32 atom) { return atom == none || atoms[atom].has(trait::bookkeeping); });
      tie_members(group.members);
      if (group.is_comdat) comdats.push_back({group.signature, std::move(group.members)});
    }
  }

  /// The members of a group form a ring, so that any one leads to all.
  void tie_members(const std::vector<u32>& members) {
    const auto is_allocated = [&](u32 member) { return atoms[member].has(trait::allocated); };
    const auto loaded = std::ranges::find_if(members, is_allocated);
    if (loaded == members.end()) return;
    const bool is_mixed = std::ranges::any_of(
        members, [&](u32 member) { return is_allocated(member) && atoms[member].section != atoms[*loaded].section; });
    u32 previous = members.back();
    for (const u32 member : members) {
      atoms[member].traits |= trait::grouped | (is_mixed || !is_allocated(member) ? trait::accompanies : 0);
      if (member != previous) group_edges_.push_back({{previous}, {member}, EdgeKind::group});
      previous = member;
    }
  }

  Bytes bytes_;
  u16 machine_;
  elf::SymbolTable table_;
  ElfNumbering numbering_;
  std::vector<u32> section_by_atom_;

  std::vector<Edge> group_edges_;
};

}  // namespace

u32 elf_target(const elf::Header& header) { return u32{header.machine} << 1 | (header.is_64 ? 1 : 0); }

ObjectPtr read_elf_object(Bytes bytes, bool prefers_bitcode, bool with_edges) {
  const elf::File file(bytes);
  if (!file.problems().empty()) fail("{}", file.problems()[0]);
  if (ObjectPtr bitcode = read_gcc_bitcode(file, prefers_bitcode)) return bitcode;
  return std::make_shared<ElfObject>(file, with_edges);
}

}  // namespace inspect::link
