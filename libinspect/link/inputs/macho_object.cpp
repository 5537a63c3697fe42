#include <algorithm>
#include <bit>

#include <array>
#include <cctype>
#include <map>
#include "formats/macho/atoms.h"
#include "formats/macho/relocations.h"
#include "formats/macho/symbols.h"
#include "link/inputs/object_file.h"

namespace inspect::link {
namespace {

constexpr u8 arm64_reloc_addend = 10, generic_reloc_pair = 1, s_init_func_offsets = 0x16;
constexpr u32 lc_load_dylib = 0xc, lc_id_dylib = 0xd, lc_linker_option = 0x2d, lc_reexport_dylib = 0x8000001f;

u32 traits_of(const macho::Section& section) {
  if ((section.flags & macho::s_attr::debug) != 0 && section.segment != "__LD") return trait::bookkeeping;
  if (section.segment == "__LLVM" || section.name == "__llvm_addrsig") return trait::bookkeeping;
  if (section.name == "__compact_unwind" || section.name == "__eh_frame") return trait::unwind_table;
  const u8 type = section.type();
  const bool has_constructors = type == macho::s::mod_init_func_pointers || type == s_init_func_offsets;
  const bool is_initializer = has_constructors || type == macho::s::mod_term_func_pointers;
  return trait::allocated | (section.is_code() ? trait::code : 0) | (is_initializer ? trait::initializer : 0) |
         (has_constructors ? trait::constructors : 0) |
         ((section.flags & macho::s_attr::no_dead_strip) != 0 ? trait::retain : 0) |
         ((section.flags & macho::s_attr::live_support) != 0 ? trait::live_support : 0);
}

Definition definition_of(const macho::Symbol& symbol) {
  if (symbol.is_undefined()) return Definition::undefined;
  if (symbol.is_common()) return Definition::common;
  return (symbol.description & macho::n::weak_def) != 0 ? Definition::weak : Definition::strong;
}

/// ld64 prefers a copy that has to stay exported, then one that only other objects see, and then the best aligned.
u8 weak_rank_of(const macho::Symbol& symbol, const macho::Section& section) {
  constexpr u32 most_alignment = 31;
  const u32 alignment =
      std::min({static_cast<u32>(std::countr_zero(symbol.value)), section.alignment_log2, most_alignment});
  const bool may_be_hidden = (symbol.description & macho::n::weak_ref) != 0;
  const u32 visibility = may_be_hidden ? 0 : symbol.is_private_external() ? 1 : 2;
  return static_cast<u8>(visibility * (most_alignment + 1) + alignment);
}

/// C's names start with `_`, Objective-C's with `-` or `+`, and the compiler's own with `l`.
bool is_bare_label(const macho::Symbol& symbol) {
  const std::string_view name = symbol.name_onwards;
  return !name.empty() && std::isalpha(static_cast<u8>(name[0])) != 0 && !name.starts_with("ltmp") &&
         !name.starts_with("l_");
}

class MachOObject : public ObjectFile {
 public:
  explicit MachOObject(Bytes bytes) : file_(bytes), table_(file_) {
    if (!file_.problems().empty()) fail("{}", file_.problems()[0]);
    kind = file_.header().file_type == macho::mh::object ? ObjectKind::object : ObjectKind::library;
    target = macho_target(macho::arch_of(file_.header().cpu_type, file_.header().cpu_subtype));
    split_sections();
    read_symbols();
    read_library_names();
  }

  std::vector<Edge> read_edges() const override {
    std::vector<Edge> edges;
    for (u32 index = 0; index < file_.sections().size(); ++index) {
      const macho::Section& section = file_.sections()[index];
      if (section.name == "__compact_unwind") add_unwind_edges(section, edges);
      if (!atoms[first_atoms_[index]].has(trait::allocated)) continue;
      for (const macho::Relocation& relocation : macho::read_relocations(file_, section)) {
        const Node source{atom_at(index, section.address + relocation.offset)};
        const Node target = target_of(section, relocation);
        edges.push_back({source, target});
        // Linkers take literals one by one, so another string of the same section keeps no entry.
        if (atoms[source.index].has(trait::live_support) && !points_at_literal(section, relocation))
          edges.push_back({target, source, EdgeKind::live_support});
      }
    }
    add_fall_throughs(edges);
    return edges;
  }

  std::vector<Label> read_labels() const override {
    std::vector<Label> labels;
    for (u64 index = 0; index < table_.size(); ++index) {
      const macho::Symbol symbol = table_[index];
      const Node node = nodes_[index];
      const u32 atom = node.is_symbol ? symbols[node.index].atom : node.index;
      if (atom != none && !symbol.name().starts_with("ltmp")) labels.push_back({atom, symbol.name()});
    }
    return labels;
  }

  std::vector<std::string_view> read_strings_used_by(u32 atom) const override {
    std::vector<std::string_view> strings;
    if (atom >= first_atoms_.back()) return strings;
    const auto index = static_cast<size_t>(std::ranges::upper_bound(first_atoms_, atom) - first_atoms_.begin()) - 1;
    const macho::Section& section = file_.sections()[index];
    for (const macho::Relocation& relocation : macho::read_relocations(file_, section)) {
      if (relocation.offset - atoms[atom].offset >= atoms[atom].size) continue;
      const Place place = place_of(section, relocation);
      if (place.section == none) continue;
      const macho::Section& holder = file_.sections()[place.section];
      // An array of characters is in `__const`, where a literal is in `__cstring`.
      if (holder.type() != macho::s::cstring_literals && holder.name != "__const") continue;
      strings.push_back(until_nul(table_tail(file_.contents(holder), place.address - holder.address)));
    }
    return strings;
  }

  std::vector<Extent> read_extents() const override {
    std::vector<Extent> extents(symbols.size());
    // These are cut at every symbol, even in a file that linkers do not split.
    for (const macho::Atom& atom : macho::read_atoms(file_)) {
      if (!nodes_[atom.index].is_symbol) continue;
      const macho::Section& section = file_.sections()[atom.section()];
      extents[nodes_[atom.index].index] = {.section = atom.section(),
                                           .offset = atom.symbol.value - section.address,
                                           .size = atom.size,
                                           .is_in_coalesced_section = section.type() == macho::s::coalesced};
    }
    return extents;
  }

 private:
  u32 section_index(u32 number) const {
    if (number == 0 || number > file_.sections().size()) fail("section {} is named, but does not exist", number);
    return number - 1;
  }

  void split_sections() {
    const bool splits = kind == ObjectKind::object && (file_.header().flags & macho::mh::subsections_via_symbols) != 0;
    std::vector<std::vector<u64>> starts(file_.sections().size(), {0});
    for (u64 index = 0; splits && index < table_.size(); ++index) {
      const macho::Symbol symbol = table_[index];
      if (!symbol.is_in_section() || (symbol.description & macho::n::alt_entry) != 0) continue;
      const macho::Section& section = file_.sections()[section_index(symbol.section)];
      const u64 offset = symbol.value - section.address;
      if (offset < section.size) starts[symbol.section - 1].push_back(offset);
    }
    for (size_t index = 0; index < starts.size(); ++index) add_atoms(file_.sections()[index], starts[index], splits);
    first_atoms_.push_back(static_cast<u32>(atoms.size()));
  }

  void add_atoms(const macho::Section& section, std::vector<u64>& starts, bool splits) {
    std::ranges::sort(starts);
    starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
    starts.push_back(section.size);
    first_atoms_.push_back(static_cast<u32>(atoms.size()));
    const std::string_view name = keep(fmt::format("{},{}", section.segment, section.name));
    for (size_t index = 0; index + 1 < starts.size(); ++index) {
      atoms.push_back({.section = name,
                       .size = starts[index + 1] - starts[index],
                       .offset = starts[index],
                       .alignment = u64{1} << std::min(section.alignment_log2, 32U),
                       .traits = traits_of(section) | (splits ? 0 : trait::unsplit)});
    }
  }

  u32 atom_at(u32 section, u64 address) const {
    const auto own = std::span(atoms).subspan(first_atoms_[section], first_atoms_[section + 1] - first_atoms_[section]);
    const auto after = std::ranges::upper_bound(own, address - file_.sections()[section].address, {}, &Atom::offset);
    return first_atoms_[section] + static_cast<u32>(after - own.begin()) - 1;
  }

  void read_symbols() {
    nodes_.resize(table_.size());
    for (u64 index = 0; index < table_.size(); ++index) {
      const macho::Symbol symbol = table_[index];
      if (symbol.is_stab()) continue;
      u32 atom = symbol.is_in_section() ? atom_at(section_index(symbol.section), symbol.value) : none;
      if (atom != none && (symbol.description & (macho::n::no_dead_strip | macho::n::referenced_dynamically)) != 0) {
        atoms[atom].traits |= trait::retain;
      }
      nodes_[index] = {atom};
      if (atom != none && atoms[atom].has(trait::code) && atoms[atom].offset > 0 && is_bare_label(symbol) &&
          symbol.value - file_.sections()[symbol.section - 1].address == atoms[atom].offset) {
        bare_labels_.emplace(atom, symbol.section - 1);
      }
      if (!symbol.is_external()) continue;
      if (atom != none && definition_of(symbol) == Definition::weak) {
        atoms[atom].weak_rank = weak_rank_of(symbol, file_.sections()[symbol.section - 1]);
      }
      if (symbol.is_common()) {
        atom = static_cast<u32>(atoms.size());
        atoms.push_back({.section = "__DATA,__common", .size = symbol.value, .traits = trait::allocated});
      }
      // On a definition, the mark of a weak reference means that no other module needs the symbol.
      const bool has_weak_mark = (symbol.description & macho::n::weak_ref) != 0;
      nodes_[index] = {static_cast<u32>(symbols.size()), true};
      if ((symbol.type & macho::n::type_mask) == macho::n::indirect && kind == ObjectKind::object) {
        aliases.push_back({symbol.name(), string_at(symbol.value)});
        symbols.push_back({.name = symbol.name(), .is_weak_reference = true});
        continue;
      }
      symbols.push_back({.name = symbol.name(),
                         .atom = atom,
                         .definition = definition_of(symbol),
                         .is_hidden = symbol.is_private_external() || (has_weak_mark && atom != none),
                         .is_function = atom != none && atoms[atom].has(trait::code)});
    }
  }

  /// From the string table. The value of an N_INDR symbol is the place of its target's name there.
  std::string_view string_at(u64 offset) const {
    Reader command = *file_.find_command(macho::lc::symtab);
    command.skip(8);
    const u32 strings = command.read_u32();
    return until_nul(table_tail(slice(file_.bytes(), strings, command.read_u32(), "the string table"), offset));
  }

  void read_library_names() {
    for (const macho::LoadCommand& command : file_.commands()) {
      if (std::ranges::count(std::array{lc_load_dylib, lc_id_dylib, lc_reexport_dylib, lc_linker_option},
                             command.type) == 0)
        continue;
      Reader in = file_.reader(command.bytes, "a load command").at(8);
      const u32 field = in.read_u32();
      if (command.type == lc_id_dylib) soname = in.at(field).read_string();
      if (command.type == lc_load_dylib) dependencies.push_back(in.at(field).read_string());
      if (command.type == lc_reexport_dylib) reexports.push_back(in.at(field).read_string());
      if (command.type != lc_linker_option || field == 0) continue;
      const std::string_view option = in.read_string();
      if (option.starts_with("-l")) named_libraries.push_back({option.substr(2)});
      if (option == "-framework" && field > 1) named_libraries.push_back({in.read_string(), true});
    }
  }

  /// An address in one of the file's own sections.
  struct Place {
    u32 section = none;
    u64 address = 0;
  };

  /// Such a record only adds to the relocation beside it.
  bool is_half_of_pair(const macho::Relocation& relocation) const {
    const u32 cpu_type = file_.header().cpu_type;
    if (cpu_type == macho::cpu::arm64 || cpu_type == macho::cpu::arm64_32) return relocation.type == arm64_reloc_addend;
    return cpu_type != macho::cpu::x86_64 && relocation.type == generic_reloc_pair;
  }

  Node target_of(const macho::Section& section, const macho::Relocation& relocation) const {
    if (relocation.is_external && !is_half_of_pair(relocation)) {
      if (relocation.target >= nodes_.size()) table_[relocation.target];  // throws
      return nodes_[relocation.target];
    }
    const Place place = place_of(section, relocation);
    return place.section == none ? Node() : Node{atom_at(place.section, place.address)};
  }

  Place place_of(const macho::Section& section, const macho::Relocation& relocation) const {
    const u32 cpu_type = file_.header().cpu_type;
    if (is_half_of_pair(relocation)) return {};
    if (relocation.is_external) {
      const macho::Symbol symbol = table_[relocation.target];
      return symbol.is_in_section() ? Place{section_index(symbol.section), symbol.value} : Place();
    }
    if (relocation.is_scattered) {
      const auto holder = std::ranges::find_if(file_.sections(), [&](const macho::Section& other) {
        return relocation.target - other.address < other.size;
      });
      if (holder == file_.sections().end()) return {};
      return {static_cast<u32>(holder - file_.sections().begin()), relocation.target};
    }
    if (relocation.target == 0) return {};  // absolute
    Reader field = file_.reader(file_.contents(section), "a relocated field").at(relocation.offset);
    u64 address = field.read_sized(relocation.size);
    if (relocation.is_pc_relative) {
      // X86_64_RELOC_SIGNED_1, _2 and _4 say how much of the instruction follows the field.
      const unsigned rest = cpu_type == macho::cpu::x86_64 && relocation.type >= 6 ? 1U << (relocation.type - 6) : 0;
      address = static_cast<u32>(address + section.address + field.offset() + rest);
    }
    return {section_index(relocation.target), address};
  }

  bool points_at_literal(const macho::Section& section, const macho::Relocation& relocation) const {
    const Place place = place_of(section, relocation);
    return place.section != none && file_.sections()[place.section].type() == macho::s::cstring_literals;
  }

  /// Each record points at a function first, and then perhaps at its personality and its exception table.
  void add_unwind_edges(const macho::Section& section, std::vector<Edge>& edges) const {
    const u32 record_size = file_.header().is_64 ? 32 : 20;
    std::vector<macho::Relocation> relocations = macho::read_relocations(file_, section);
    std::ranges::sort(relocations, {}, &macho::Relocation::offset);
    Node function;
    for (const macho::Relocation& relocation : relocations) {
      const Node target = target_of(section, relocation);
      if (relocation.offset % record_size == 0) {
        function = {target.is_symbol ? symbols[target.index].atom : target.index};
        const Reader length =
            file_.reader(file_.contents(section), "__compact_unwind").at(relocation.offset + relocation.size);
        if (function.index != none) tie_pieces(function.index, Reader(length).read_u32(), edges);
      } else {
        edges.push_back({function, target, EdgeKind::exception_table});
      }
    }
  }

  /// A function that is longer than its atom has a label inside it.
  void tie_pieces(u32 first, u64 length, std::vector<Edge>& edges) const {
    for (u32 next = first + 1; next < atoms.size() && atoms[next].offset > atoms[next - 1].offset; ++next) {
      if (atoms[next].offset - atoms[first].offset >= length) return;
      edges.push_back({{next - 1}, {next}, EdgeKind::fall_through});
    }
  }

  /// For code with no unwind information. No compiler gives a function a name without an underscore.
  void add_fall_throughs(std::vector<Edge>& edges) const {
    const auto is_known = [&](u32 atom) {
      return std::ranges::count(edges, Edge{{atom - 1}, {atom}, EdgeKind::fall_through}) > 0;
    };
    for (const auto& [atom, section] : bare_labels_) {
      const Atom& before = atoms[atom - 1];
      const Bytes code = slice(file_.contents(file_.sections()[section]), before.offset, before.size, "an atom");
      const std::optional<EdgeKind> way = way_into_next(code);
      if (way && !is_known(atom)) edges.push_back({{atom - 1}, {atom}, *way});
    }
  }

  /// Takes off the no-operations, of one to ten bytes and any prefixes, with which LLVM aligns x86 code.
  static Bytes without_x86_padding(Bytes code) {
    using namespace std::string_view_literals;
    constexpr std::array forms{"\x0f\x1f\x84\0\0\0\0\0"sv, "\x0f\x1f\x80\0\0\0\0"sv, "\x0f\x1f\x44\0\0"sv,
                               "\x0f\x1f\x40\0"sv,         "\x0f\x1f\0"sv,           "\x90"sv};
    for (std::string_view text = as_text(code);;) {
      const auto form = std::ranges::find_if(forms, [&](std::string_view nop) { return text.ends_with(nop); });
      if (form == forms.end()) return code.first(text.size());
      text.remove_suffix(form->size());
      while (text.ends_with('\x66') || text.ends_with('\x2e')) text.remove_suffix(1);
    }
  }

  /// Nothing if the code seems to stop before its end.
  std::optional<EdgeKind> way_into_next(Bytes code) const {
    const auto from_end = [&](size_t count) { return count <= code.size() ? code[code.size() - count] : u8{0}; };
    if (file_.header().cpu_type == macho::cpu::arm64) {
      constexpr u32 nop = 0xd503201f;
      const auto last_word = [&] {
        return u32{from_end(1)} << 24 | u32{from_end(2)} << 16 | u32{from_end(3)} << 8 | from_end(4);
      };
      while (last_word() == nop) code = code.first(code.size() - 4);
      const u32 last = last_word();
      // BL and BLR.
      if (last >> 26 == 0x25 || (last & 0xfffffc1f) == 0xd63f0000) return EdgeKind::may_fall_through;
      // B; BR and RET; and BRK and its like.
      if (last >> 26 == 0x05 || last >> 25 == 0x6b || last >> 24 == 0xd4 || last == 0) return std::nullopt;
      return EdgeKind::fall_through;
    }
    if (file_.header().cpu_type != macho::cpu::x86_64) return std::nullopt;
    constexpr unsigned indirect_call = 2, indirect_jump = 4;
    const auto is_indirect = [&](unsigned operation) {
      return std::ranges::any_of(std::array<size_t, 3>{2, 3, 6}, [&](size_t length) {
        return from_end(length) == 0xff && (from_end(length - 1) >> 3 & 7U) == operation;
      });
    };
    const auto jumps = [&] { return from_end(2) == 0xeb || from_end(5) == 0xe9 || is_indirect(indirect_jump); };
    // A jump's last byte may look like padding.
    const size_t padded_size = code.size();
    if (!jumps()) code = without_x86_padding(code);
    // Until it is relocated, a call's distance is zeros.
    const bool is_call = from_end(5) == 0xe8 || is_indirect(indirect_call);
    if (is_call && from_end(1) != 0xc3) return EdgeKind::may_fall_through;
    // RET, zeros, INT3, HLT and UD2.
    constexpr std::array<u8, 5> endings{0xc3, 0x00, 0xcc, 0xf4, 0x0b};
    if (std::ranges::count(endings, from_end(1)) > 0 || jumps()) return std::nullopt;
    return code.size() == padded_size ? EdgeKind::fall_through : EdgeKind::may_fall_through;
  }

  macho::File file_;
  macho::SymbolTable table_;
  /// By section, with one more at the end.
  std::vector<u32> first_atoms_;
  /// By symbol number.
  std::vector<Node> nodes_;
  /// The atoms of code that start at a label of assembly, each with its section's index.
  std::map<u32, u32> bare_labels_;
};

}  // namespace

u32 macho_target(const Arch& arch) {
  return arch.cpu() == Cpu::unknown ? 0 : static_cast<u32>(arch.cpu()) << 8 | arch.word_size();
}

ObjectPtr read_macho_object(Bytes bytes) { return std::make_shared<MachOObject>(bytes); }

}  // namespace inspect::link
